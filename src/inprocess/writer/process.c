#include "inprocess/writer/process.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

#include "inprocess/writer/calls.h"
#include "inprocess/writer/profile.h"
#include "inprocess/writer/standalone.h"
#include "inprocess/writer/statistics.h"
#include "inprocess/writer/switches.h"
#include "inprocess/writer/thread.h"

enum { FOLDER_BYTES = 128, PATH_BYTES = FOLDER_BYTES + 48 };

#if defined(__i386__)
enum { NARROW_MACHINE = EM_386 };
#elif defined(__arm__)
enum { NARROW_MACHINE = EM_ARM };
#else
enum { NARROW_MACHINE = 0 };
#endif

static uint32_t never_started = JD_OFF;
static char folder[FOLDER_BYTES]; /* empty with no session */
static char segment_path[PATH_BYTES];

struct jd_process jd_process = {.state = &never_started};

uint64_t jd_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

static long open_settings(void) {
    char path[PATH_BYTES] = "";
    jd_append_text(path, sizeof path, folder);
    jd_append_text(path, sizeof path, "/" JD_SETTINGS_FILE);
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static long read_and_close(long fd, void *buffer, size_t size) {
    if (fd < 0)
        return fd;
    long length = SYSTEM_CALL(SYS_read, fd, buffer, size);
    SYSTEM_CALL(SYS_close, fd);
    return length;
}

/* A recorder holds the file's lock. One that has given up leaves the file empty. */
static bool recorder_is_alive(void) {
    long fd = open_settings();
    bool locked = fd >= 0 && SYSTEM_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
    return read_and_close(fd, &(char){0}, 1) == 1 && locked;
}

bool jd_has_recorder(void) {
    if (folder[0])
        return recorder_is_alive();
    uint32_t attached = LOAD(jd_process.segment->header.control.recorder_pid);
    return attached && SYSTEM_CALL(SYS_kill, attached, 0) != -ESRCH;
}

static bool read_settings(struct jd_settings *settings) {
    if (read_and_close(open_settings(), settings, sizeof *settings) == sizeof *settings &&
        settings->version == JD_WIRE_VERSION && settings->ticks_per_ms && settings->variable_count <= JD_MAX_VARIABLES)
        return true;
    settings->variable_count = settings->seccomp_filters = 0;
    return false;
}

/* A filter outlives an exec, and may kill for any call but those that the loader has just made too. */
static bool inherited_a_sandbox(void) {
    static char status[JD_STATUS_BYTES];
    read_and_close(SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC), status,
                   sizeof status - 1);
    return jd_count_seccomp_filters(status) > jd_process.settings.seccomp_filters;
}

/* The largest size that takes little of the address space that the program may use, and raises no SIGXFSZ. */
static uint32_t affordable_size(void) {
    struct rlimit64 space = {RLIM64_INFINITY, RLIM64_INFINITY};
    struct rlimit64 file = space;
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_AS, 0, &space);
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &file);
    uint32_t size = JD_SEGMENT_BYTES;
    while (size > JD_SEGMENT_MIN_BYTES && (size > space.rlim_cur / 64 || size > file.rlim_cur))
        size /= 2;
    return size <= file.rlim_cur ? size : 0;
}

static struct jd_segment *map_new_segment(uint32_t size) {
    char *path = segment_path;
    path[0] = '\0';
    if (!folder[0])
        jd_standalone_sweep();
    jd_append_text(path, PATH_BYTES, folder);
    jd_append_text(path, PATH_BYTES, folder[0] ? "/" : JD_SHARED_MEMORY "/" JD_STANDALONE_PREFIX);
    jd_append_number(path, PATH_BYTES, jd_process.pid);
    jd_append_text(path, PATH_BYTES, ".");
    jd_append_number(path, PATH_BYTES, jd_ticks());
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return NULL;

    void *memory = MAP_FAILED;
    SYSTEM_CALL(SYS_fchmod, fd, 0600); /* whatever the umask */
    if (!SYSTEM_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB) && !SYSTEM_CALL(SYS_ftruncate, fd, size))
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, (int)fd, 0);
    SYSTEM_CALL(SYS_close, fd);
    if (memory != MAP_FAILED && jd_commit_pages(memory, offsetof(struct jd_segment, modules))) {
        SYSTEM_CALL(SYS_madvise, memory, size, MADV_DONTDUMP);
        return memory;
    }
    if (memory != MAP_FAILED)
        munmap(memory, size);
    return NULL; /* the file stays, and tells the recorder that a process could not be recorded */
}

static void publish(void) {
    struct jd_header *header = &jd_process.segment->header;
    header->version = JD_WIRE_VERSION;
    header->size = jd_process.size;
    header->narrow_machine = NARROW_MACHINE;
    header->pid = jd_process.pid;
    header->clock = jd_process.settings.clock;
    header->flags = (jd_process.hooks ? JD_HAS_AGENT : 0u) | (folder[0] ? JD_IN_SESSION : 0u);
    header->address = (uintptr_t)header;
    header->start_ticks = jd_ticks();
    SYSTEM_CALL(SYS_prctl, PR_GET_NAME, header->name);
    if (jd_process.settings.tracer_pid)
        SYSTEM_CALL(SYS_prctl, PR_SET_PTRACER, jd_process.settings.tracer_pid);
    jd_process.pool_used = JD_POOL_OFFSET;
    RELEASE(header->magic, JD_SEGMENT_MAGIC);
    RELEASE(*jd_process.state, JD_RECORDING);
}

/* The child's code refers to the parent's sites, and has the parent's libraries. */
static bool inherit_tables(struct jd_segment *child, const struct jd_segment *parent) {
    uint32_t modules = LOAD(parent->header.module_count);
    uint32_t sites = jd_process.sites_used < JD_SITE_BYTES ? jd_process.sites_used : JD_SITE_BYTES;
    if (modules > JD_MAX_MODULES || !jd_commit_pages(child->modules, modules * sizeof *child->modules) ||
        !jd_commit_pages(child->sites, sites) || !jd_commit_pages(&child->switches, jd_switches_saved_bytes()))
        return false;
    memcpy(child->modules, parent->modules, modules * sizeof *child->modules);
    memcpy(child->sites, parent->sites, sites);
    jd_switches_restore(child);
    child->runtimes = parent->runtimes;
    child->header.module_count = modules;
    child->header.module_changes = 1;
    return true;
}

/* Keeps the address, so that nothing which points into the segment dangles. */
static bool replace_segment(void) {
    uint32_t size = jd_process.size;
    struct jd_segment *own =
        affordable_size() >= size && (!folder[0] || jd_has_recorder()) ? map_new_segment(size) : NULL;
    if (!own)
        return false;
    if (inherit_tables(own, jd_process.segment) &&
        SYSTEM_CALL(SYS_mremap, own, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, jd_process.segment) ==
            (long)jd_process.segment)
        return true;
    munmap(own, size);
    return false;
}

void jd_process_follow_fork(void) {
    int saved = errno;
    long pid = SYSTEM_CALL(SYS_getpid);
    if (pid == (long)jd_process.pid)
        return;
    STORE(*jd_process.state, JD_OFF);
    jd_thread_forget();
    jd_statistics_forget();
    jd_calls_forget();
    if (pid < 0)
        return;
    jd_process.pid = (uint32_t)pid;
    jd_switches_save_in_child();
    if (replace_segment()) {
        publish();
        jd_self();
        jd_profile_follow_fork();
    } else {
        /* Lets go of the parent's segment, which would otherwise seem to be in use for as long as the child lives. */
        (void)mmap(jd_process.segment, jd_process.size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
        jd_switches_restore(jd_process.segment);
    }
    errno = saved;
}

uint32_t jd_take_from_pool(uint32_t size, uint32_t committed_size) {
    uint32_t used, offset;
    do {
        used = ACQUIRE(jd_process.pool_used);
        offset = (used + 63) & ~63u;
        if (offset + size > LOAD(jd_process.size) / 4 * 3 ||
            (committed_size && !jd_commit_pages((char *)jd_process.segment + offset, committed_size)))
            return 0;
    } while (!SWAP_IF(jd_process.pool_used, used, offset + size));
    return offset;
}

bool jd_process_shrink(void) {
    enum { SPARE_BYTES = 512 << 10, ALIGNMENT = 64 << 10 };
    uint32_t old_size = LOAD(jd_process.size);
    uint32_t used = LOAD(jd_process.pool_used);
    uint32_t size = (used + SPARE_BYTES) / ALIGNMENT * ALIGNMENT;
    size = size > JD_SEGMENT_MIN_BYTES ? size : JD_SEGMENT_MIN_BYTES;
    if (size >= old_size || !SWAP_IF(jd_process.size, old_size, size))
        return false;
    /* Moving the pool's end sends a thread that is taking a block back to look at the size again. */
    if (FETCH_ADD(jd_process.pool_used, 8) > size) {
        STORE(jd_process.size, old_size);
        return false;
    }
    return !SYSTEM_CALL(SYS_munmap, (char *)jd_process.segment + size, old_size - size);
}

static bool start(const struct jd_thread_hooks *hooks) {
    const char *session = secure_getenv(JD_SESSION_VARIABLE);
    jd_append_text(folder, sizeof folder, session ? session : "");
    bool has_settings = folder[0] && read_settings(&jd_process.settings);
    if (folder[0] && inherited_a_sandbox()) {
        jd_forbid_system_calls();
        return false;
    }
    if (!has_settings || !recorder_is_alive()) {
        folder[0] = '\0';
        if (hooks || !jd_standalone_settings(&jd_process.settings))
            return false;
    }
    jd_process.pid = (uint32_t)SYSTEM_CALL(SYS_getpid);
    jd_process.size = affordable_size();
    if (!jd_process.size || !jd_threads_prepare())
        return false;

    uint32_t *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        return false;
    *state = JD_OFF;
    SYSTEM_CALL(SYS_madvise, state, sizeof *state, MADV_WIPEONFORK);
    jd_process.segment = map_new_segment(jd_process.size);
    if (!jd_process.segment) {
        munmap(state, sizeof *state);
        return false;
    }
    jd_process.hooks = hooks;
    RELEASE(jd_process.state, state);
    pthread_atfork(NULL, NULL, jd_process_follow_fork);
    publish();
    return true;
}

bool jd_process_start(const struct jd_thread_hooks *hooks) {
    int saved = errno;
    bool started = start(hooks);
    errno = saved;
    return started;
}

/* In a session, the recorder removes the file once it has read it. */
__attribute__((destructor)) static void remove_own_segment(void) {
    if (!folder[0] && LOAD(*jd_process.state) == JD_RECORDING)
        SYSTEM_CALL(SYS_unlinkat, AT_FDCWD, segment_path, 0);
}
