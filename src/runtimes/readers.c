#include "runtimes/readers.h"

#include <string.h>

#define DECLARE(id, folder, ...) extern const struct runtime_reader folder##_reader;
#define LIST(id, folder, has_reader, ...) [JD_RUNTIME_##id] = has_reader(folder),
#define READER(folder) &folder##_reader
#define NO_READER(folder) &NONE

static const struct runtime_reader NONE;
JD_RUNTIME_TABLE(DECLARE)
static const struct runtime_reader *const READERS[JD_RUNTIMES] = {&NONE, JD_RUNTIME_TABLE(LIST)};

struct layout {
    uint64_t words[JD_MAX_LAYOUT_BYTES / sizeof(uint64_t)];
};

static bool has_inline_layout(const struct jd_runtimes *shared, enum jd_runtime_id runtime) {
    return __atomic_load_n(&shared->inline_runtime, __ATOMIC_ACQUIRE) == runtime;
}

enum jd_runtime_state runtime_state(const struct jd_runtimes *shared, enum jd_runtime_id runtime) {
    return has_inline_layout(shared, runtime) ? JD_RUNTIME_WALKED
                                              : __atomic_load_n(&shared->entries[runtime].state, __ATOMIC_ACQUIRE);
}

/* False if the process lacks the runtime, or if its layout cannot be read. */
static bool copy_layout(const struct runtime_source *source, enum jd_runtime_id runtime, struct layout *layout) {
    if (runtime_state(source->shared, runtime) != JD_RUNTIME_WALKED)
        return false;
    *layout = (struct layout){0};
    if (has_inline_layout(source->shared, runtime)) {
        memcpy(layout, source->shared->inline_layout, sizeof source->shared->inline_layout);
        return true;
    }
    struct jd_runtime_entry entry = *(const volatile struct jd_runtime_entry *)&source->shared->entries[runtime];
    return !entry.layout_size || (entry.layout_size <= sizeof *layout &&
                                  source->read(source->context, entry.layout, layout, entry.layout_size));
}

/* Each read of another process is a system call, and a walk makes many small reads close together. A block never spans
 * two pages, so it can be read either whole or not at all. */
enum { BLOCK_BYTES = 1024, CACHED_BLOCKS = 16 };

struct read_cache {
    const struct runtime_source *source;
    uint32_t fetches;
    uint64_t starts[CACHED_BLOCKS]; /* 0 for none */
    unsigned char blocks[CACHED_BLOCKS][BLOCK_BYTES];
};

static const unsigned char *block_at(struct read_cache *cache, uint64_t start) {
    for (size_t index = 0; start && index < CACHED_BLOCKS; index++)
        if (cache->starts[index] == start)
            return cache->blocks[index];
    size_t oldest = cache->fetches++ % CACHED_BLOCKS;
    bool fetched = cache->source->read(cache->source->context, start, cache->blocks[oldest], BLOCK_BYTES);
    cache->starts[oldest] = fetched ? start : 0;
    return fetched ? cache->blocks[oldest] : NULL;
}

static bool read_through_cache(void *context, uint64_t address, void *to, size_t size) {
    struct read_cache *cache = context;
    size_t offset = (size_t)(address % BLOCK_BYTES);
    if (size >= BLOCK_BYTES || offset + size > BLOCK_BYTES)
        return cache->source->read(cache->source->context, address, to, size);
    const unsigned char *block = block_at(cache, address - offset);
    if (block)
        memcpy(to, block + offset, size);
    return block;
}

bool runtime_walk_thread(const struct runtime_source *source, enum jd_runtime_id runtime,
                         const struct runtime_walk *walk) {
    struct layout layout;
    if (!READERS[runtime]->walk || !copy_layout(source, runtime, &layout))
        return true;
    struct read_cache cache = {.source = source};
    return READERS[runtime]->walk(&(struct runtime_process){read_through_cache, &cache, &layout}, walk);
}

uint64_t runtimes_lock_holder(const struct runtime_source *source, uint64_t object) {
    uint64_t holder = 0;
    struct layout layout;
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES && !holder; id++)
        if (READERS[id]->lock_holder && copy_layout(source, id, &layout))
            holder =
                READERS[id]->lock_holder(&(struct runtime_process){source->read, source->context, &layout}, object);
    return holder;
}

bool runtimes_hide_c_library(const struct jd_runtimes *shared) {
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++)
        if (READERS[id]->hides_c_library && runtime_state(shared, id) == JD_RUNTIME_WALKED)
            return true;
    return false;
}
