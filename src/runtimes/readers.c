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

bool runtime_walk_thread(const struct runtime_source *source, enum jd_runtime_id runtime,
                         const struct runtime_walk *walk) {
    struct layout layout;
    if (!READERS[runtime]->walk || !copy_layout(source, runtime, &layout))
        return true;
    return READERS[runtime]->walk(&(struct runtime_process){source->read, source->context, &layout}, walk);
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
