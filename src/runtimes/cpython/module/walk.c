/* A thread reads its own Python frames, often in a signal handler that has caught the interpreter half way through a
 * call. So each page is tested first. A thread that is half way holds the GIL, so no object is freed meanwhile. */
#include "runtimes/cpython/module/watch.h"

#include "runtimes/cpython/frames.h"
#include "runtimes/hash.h"

enum { BUFFERS = 16, CACHED_LOCATIONS = 2048 };

const struct jd_core *watch_core;
struct jd_python_layout watch_layout;

/* Scratch memory for one walk, since a signal handler's stack may be small. An unused buffer's pages are never touched.
 */
static struct buffer {
    struct jd_python_memory memory;
    char name[JD_PYTHON_NAME_BYTES], file[JD_PYTHON_FILE_BYTES];
    struct location {
        uint64_t key;
        uint32_t function, file, line;
    } cache[CACHED_LOCATIONS];
} buffers[BUFFERS];

/* A buffer is in use if it has this process's id here, so a fork frees all the buffers. */
static uint32_t owner_pids[BUFFERS];

static bool fetch(void *pid, uint64_t address, void *to, size_t size) {
    (void)pid;
    return watch_core->runtime->copy(to, (uintptr_t)address, size) == size;
}

/* Code that was freed may be followed by other code at the very same addresses, so the name is read every time. */
static const struct location *location_of(struct buffer *buffer, const struct jd_python_frame *frame) {
    jd_python_text(&buffer->memory, frame->name, buffer->name, sizeof buffer->name);
    uint64_t key = jd_hash_add(jd_hash_add(jd_hash_add(1, frame->code), frame->file), frame->lines);
    key = jd_hash_add(jd_hash_add(key, frame->first_line), frame->instruction);
    for (const char *letter = buffer->name; *letter; letter++)
        key = jd_hash_add(key, (unsigned char)*letter);
    struct location *location = &buffer->cache[key % CACHED_LOCATIONS];
    if (location->key != key) {
        jd_python_text(&buffer->memory, frame->file, buffer->file, sizeof buffer->file);
        uint32_t line = jd_python_line(&buffer->memory, frame);
        if (buffer->memory.failed)
            return NULL;
        *location = (struct location){key, watch_core->runtime->site(buffer->name, "", frame->first_line),
                                      watch_core->runtime->site(buffer->file, "", 0), line};
    }
    return location;
}

static uint32_t walk_thread(struct buffer *buffer, uint64_t thread, struct jd_runtime_frame *frames, uint32_t capacity,
                            bool *cut) {
    struct jd_python_walk walk = jd_python_walk_start(&buffer->memory, thread);
    struct jd_python_frame frame;
    uint32_t count = 0;
    for (const struct location *location;
         count < capacity && jd_python_walk_next(&walk, &frame) && (location = location_of(buffer, &frame));)
        frames[count++] =
            (struct jd_runtime_frame){location->function, location->file, location->line, .anchor = frame.anchor};
    *cut = !jd_python_walk_is_over(&walk);
    return count;
}

uint32_t watch_walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    uintptr_t thread = (uintptr_t)PyGILState_GetThisThreadState();
    const struct jd_header *header = thread ? watch_core->header() : NULL;
    if (!header || LOAD(header->flags) & JD_SANDBOXED)
        return 0;
    uint32_t pid = header->pid;
    void *context = (void *)(uintptr_t)pid;
    for (size_t index = 0; index < BUFFERS; index++) {
        if (__atomic_exchange_n(&owner_pids[index], pid, __ATOMIC_ACQUIRE) == pid)
            continue;
        /* A fork may have caught another thread half way through writing an entry of the cache. */
        if (buffers[index].memory.context && buffers[index].memory.context != context)
            memset(buffers[index].cache, 0, sizeof buffers[index].cache);
        jd_python_memory_open(&buffers[index].memory, &watch_layout, fetch, context);
        uint32_t count = walk_thread(&buffers[index], thread, frames, capacity, cut);
        RELEASE(owner_pids[index], 0);
        return count;
    }
    *cut = true;
    return 0;
}
