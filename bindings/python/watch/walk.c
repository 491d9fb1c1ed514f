/* A thread reads its own Python frames, often in a signal handler that has caught the interpreter half way through a
 * call. So every read goes through the kernel, which refuses a bad pointer where a plain read would crash. */
#include "watch.h"

#include <sys/uio.h>

#include "runtimes/cpython/frames.h"

enum { DESKS = 16, REMEMBERED = 2048 };

/* Room to work in, which a signal handler's stack may lack. The pages of one that is never needed are never touched. */
static struct desk {
    struct jd_python_memory memory;
    char name[JD_PYTHON_NAME_BYTES], file[JD_PYTHON_FILE_BYTES];
    struct place {
        uint64_t key;
        uint32_t function, file, line;
    } places[REMEMBERED];
} desks[DESKS];

/* The process whose thread is at each desk, so that a fork frees them all. */
static uint32_t users[DESKS];

static bool fetch(uint32_t pid, uint64_t address, void *to, size_t size) {
    struct iovec local = {to, size};
    struct iovec remote = {(void *)(uintptr_t)address, size};
    int saved = errno;
    bool fetched = process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
    errno = saved;
    return fetched;
}

static uint64_t mix(uint64_t key, uint64_t value) {
    key = (key ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return key ^ key >> 32;
}

/* Code that was freed may be followed by other code at the very same addresses, so the name is read every time. */
static const struct place *place_of(struct desk *desk, const struct jd_python_frame *frame) {
    jd_python_text(&desk->memory, frame->name, desk->name, sizeof desk->name);
    uint64_t key =
        mix(mix(mix(mix(mix(1, frame->code), frame->file), frame->lines), frame->first_line), frame->instruction);
    for (const char *letter = desk->name; *letter; letter++)
        key = mix(key, (unsigned char)*letter);
    struct place *place = &desk->places[key % REMEMBERED];
    if (place->key != key) {
        jd_python_text(&desk->memory, frame->file, desk->file, sizeof desk->file);
        uint32_t line = jd_python_line(&desk->memory, frame);
        if (desk->memory.failed)
            return NULL;
        *place = (struct place){key, watch_core->runtime->site(desk->name, "", frame->first_line),
                                watch_core->runtime->site(desk->file, "", 0), line};
    }
    return place;
}

static uint32_t walk_at(struct desk *desk, uint64_t thread, struct jd_runtime_frame *frames, uint32_t capacity,
                        bool *cut) {
    struct jd_python_walk walk = jd_python_walk_start(&desk->memory, thread);
    struct jd_python_frame frame;
    uint32_t count = 0;
    for (const struct place *place;
         count < capacity && jd_python_walk_next(&walk, &frame) && (place = place_of(desk, &frame));)
        frames[count++] = (struct jd_runtime_frame){place->function, place->file, place->line, .anchor = frame.anchor};
    *cut = !jd_python_walk_is_over(&walk);
    return count;
}

uint32_t watch_walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    uintptr_t thread = (uintptr_t)PyGILState_GetThisThreadState();
    const struct jd_header *header = thread ? watch_core->header() : NULL;
    if (!header || LOAD(header->flags) & JD_SANDBOXED)
        return 0;
    uint32_t pid = header->pid;
    for (size_t index = 0; index < DESKS; index++) {
        if (__atomic_exchange_n(&users[index], pid, __ATOMIC_ACQUIRE) == pid)
            continue;
        /* A fork may have caught another thread between a name and its place. */
        if (desks[index].memory.pid && desks[index].memory.pid != pid)
            memset(desks[index].places, 0, sizeof desks[index].places);
        jd_python_memory_open(&desks[index].memory, &watch_layout, fetch, pid);
        uint32_t count = walk_at(&desks[index], thread, frames, capacity, cut);
        RELEASE(users[index], 0);
        return count;
    }
    *cut = true;
    return 0;
}
