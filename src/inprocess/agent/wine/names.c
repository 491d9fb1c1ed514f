/* Wine passes names on to the kernel, which keeps 15 bytes of each. They are taken here, while they are whole.
 *
 * Wine names a thread by writing to its comm file in /proc. It skips that for a thread that has yet to make its first
 * request, which is the usual state of one that its creator names. Such a name is taken from the request that gives it
 * to the server. */
#include "inprocess/agent/wine/names.h"

#include <string.h>
#include <sys/prctl.h>

#include "inprocess/agent/threads/names.h"
#include "inprocess/agent/threads/utf16.h"
#include "inprocess/agent/wine/wine.h"
#include "inprocess/writer/memory.h"

enum { NEW_THREADS = 64, TEB_THREAD_ID_WORD = 9 };

static char program_name[JD_LONG_NAME_BYTES];

/* The threads that were last started. */
static struct new_thread {
    uint32_t handle; /* 0 once the handle or the id means a newer thread */
    uint32_t id;     /* Windows' id of the thread */
    uint32_t tid;    /* the kernel's, once the thread has begun */
    bool is_named;
    char name[JD_LONG_NAME_BYTES];
} new_threads[NEW_THREADS];
static uint32_t new_thread_count;

static THREAD_LOCAL struct {
    int comm_fd; /* 0 unless the thread has just opened a comm file */
    uint32_t comm_tid;
    uint32_t results[2];      /* of the last reply; before pthread_create, the new thread's id and handle */
    uint32_t replies_to_come; /* until it is known whether the data below was a description that Wine will skip */
    struct new_thread *described;
    struct iovec description;
} own;

void jd_wine_name_process(enum jd_wine_role role, const char *name) {
    struct jd_thread *self = jd_self();
    program_name[0] = '\0';
    jd_append_text(program_name, sizeof program_name, name);
    struct jd_record_text *record =
        self ? jd_ring_open(self, JD_RING_WAITS, JD_RECORD_WINE, sizeof *record + sizeof program_name, jd_ticks())
             : NULL;
    if (!record)
        return;
    record->head.word = role;
    memcpy(record->text, program_name, sizeof program_name);
    jd_ring_close(self, JD_RING_WAITS);
    jd_thread_rename_in_full(self, self->slot, program_name);
}

static bool is_service(const char *name) {
    static const char *const SERVICES[] = {"winedevice.exe", "plugplay.exe", "services.exe", "svchost.exe",
                                           "rpcss.exe",      "explorer.exe", "wineboot.exe", "conhost.exe"};
    for (size_t index = 0; index < sizeof SERVICES / sizeof *SERVICES; index++)
        if (!strcmp(name, SERVICES[index]))
            return true;
    return false;
}

/* One of Wine's services looks for gamepads a thousand times a second. To record each of its sleeps would cost more
 * than the whole game does. */
void jd_wine_named_program(const char *name) {
    if (is_service(name)) {
        jd_unrecorded_waits = 1u << JD_WAIT_SLEEP | 1u << JD_WAIT_POLL;
        jd_stackless_waits = UINT64_MAX;
    }
    jd_wine_name_process(is_service(name) ? JD_WINE_SERVICE : JD_WINE_PROGRAM, name);
}

void jd_wine_copy_own_name(char name[JD_THREAD_NAME_BYTES]) {
    name[0] = '\0';
    if (program_name[0])
        SYSTEM_CALL(SYS_prctl, PR_GET_NAME, name);
}

void jd_wine_drop_inherited_name(const char name[JD_THREAD_NAME_BYTES]) {
    if (!strncmp(jd_thread.slot->name, name, JD_THREAD_NAME_BYTES))
        jd_thread_rename_in_full(&jd_thread, jd_thread.slot, program_name);
}

/* ---- A thread that is running ---- */

void jd_wine_opened(const char *path, int fd) {
    const char *number = fd > 0 && !strncmp(path, "/proc/", 6) ? strstr(path, "/task/") : NULL;
    own.comm_fd = 0;
    own.comm_tid = 0;
    if (!number)
        return;
    for (number += 6; *number >= '0' && *number <= '9'; number++)
        own.comm_tid = own.comm_tid * 10 + (uint32_t)(*number - '0');
    own.comm_fd = strcmp(number, "/comm") ? 0 : fd;
}

bool jd_wine_naming_thread(int fd, const char *name, size_t size) {
    bool is_naming = own.comm_fd && fd == own.comm_fd;
    own.comm_fd = 0;
    if (!is_naming)
        return false;
    char copy[JD_LONG_NAME_BYTES] = "";
    memcpy(copy, name, size < sizeof copy ? size : sizeof copy - 1);
    jd_name_thread(own.comm_tid, copy[0] ? copy : program_name);
    return true;
}

/* ---- A thread that has yet to begin ---- */

void jd_wine_starting_thread(void) {
    for (struct new_thread *older = new_threads; older < new_threads + NEW_THREADS; older++)
        if (LOAD(older->id) == own.results[0] || LOAD(older->handle) == own.results[1])
            STORE(older->handle, 0);
    struct new_thread *added = &new_threads[FETCH_ADD(new_thread_count, 1) % NEW_THREADS];
    *added = (struct new_thread){.id = own.results[0]};
    RELEASE(added->handle, own.results[1]);
}

void jd_wine_note_description(const struct wine_request *request, const struct iovec *data) {
    for (struct new_thread *named = new_threads; request->arguments[0] && named < new_threads + NEW_THREADS; named++) {
        if (ACQUIRE(named->handle) == request->arguments[0] && !LOAD(named->tid)) {
            own.described = named;
            own.description = *data;
            own.replies_to_come = 2;
        }
    }
}

/* Both the namer and the new thread try this, so that whichever comes second succeeds. */
static void give_name(const struct new_thread *named) {
    __sync_synchronize();
    if (ACQUIRE(named->is_named) && LOAD(named->tid))
        jd_name_thread(LOAD(named->tid), named->name);
}

/* After it has sent a description, Wine asks for the thread's times, process id and thread id. Both ids are -1 until
 * the thread has begun. */
void jd_wine_note_reply(const struct wine_reply *reply) {
    memcpy(own.results, reply->results, sizeof own.results);
    if (reply->status)
        own.replies_to_come = 0;
    if (!own.replies_to_come || --own.replies_to_come || (reply->results[4] & reply->results[5]) != UINT32_MAX)
        return;
    struct new_thread *named = own.described;
    uint16_t units[JD_LONG_NAME_BYTES];
    size_t size = own.description.iov_len < sizeof units ? own.description.iov_len : sizeof units;
    size = jd_copy_tested(units, (uintptr_t)own.description.iov_base, size);
    jd_utf16_to_utf8(named->name, sizeof named->name, units, size / sizeof *units);
    RELEASE(named->is_named, named->name[0] != '\0');
    give_name(named);
}

/* The request's arguments are the kernel's id of the thread, two descriptors, the TEB and the start function. */
void jd_wine_thread_begins(const struct wine_request *request) {
    struct jd_thread *self = &jd_thread;
    uint32_t tid = self->slot->tid;
    if (tid == jd_process.pid || request->arguments[0] != tid || !program_name[0])
        return;
    uintptr_t teb, routine;
    memcpy(&teb, &request->arguments[3], sizeof teb);
    memcpy(&routine, &request->arguments[5], sizeof routine);
    self->routine = routine;
    /* A Windows thread does not inherit its creator's name. */
    jd_thread_rename_in_full(self, self->slot, program_name);
    uintptr_t id = 0;
    jd_copy_tested(&id, teb + TEB_THREAD_ID_WORD * sizeof id, sizeof id);
    for (struct new_thread *started = new_threads; started < new_threads + NEW_THREADS; started++) {
        if (ACQUIRE(started->handle) && started->id == id && SWAP_IF(started->tid, 0, tid))
            give_name(started);
    }
}
