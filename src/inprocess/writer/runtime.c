#include "inprocess/writer/runtime.h"

#include <string.h>

#include "inprocess/writer/sites.h"
#include "inprocess/writer/thread.h"

enum { MOST_NAPS = 1000 };

static jd_runtime_walker *walker;
static uint32_t walks_under_way;

static void hide(const void *code) {
    if (!code || !jd_self())
        return;
    struct jd_runtimes *runtimes = &jd_process.segment->runtimes;
    uint32_t count;
    do {
        count = LOAD(runtimes->interpreter_count);
        if (count >= JD_MAX_INTERPRETERS)
            return;
        for (uint32_t index = 0; index < count; index++)
            if (runtimes->interpreters[index] == (uintptr_t)code)
                return;
    } while (!SWAP_IF(runtimes->interpreter_count, count, count + 1));
    runtimes->interpreters[count] = (uintptr_t)code;
}

static void adopt_thread(void) {
    if (jd_thread.has_runtime)
        return;
    struct jd_thread *self = jd_self();
    jd_thread.has_runtime = true;
    if (self && jd_process.hooks)
        jd_process.hooks->gained_runtime(self);
}

static void set_walker(const struct jd_walker *given) {
    struct jd_runtimes *runtimes = jd_self() ? &jd_process.segment->runtimes : NULL;
    __atomic_store_n(&walker, NULL, __ATOMIC_SEQ_CST);
    if (runtimes)
        RELEASE(runtimes->walker, JD_WALKER_NONE);
    /* Not for ever: the thread that was walking may have been left behind by a fork. */
    for (int naps = 0; __atomic_load_n(&walks_under_way, __ATOMIC_SEQ_CST) && naps < MOST_NAPS; naps++)
        jd_nap();
    if (!given || !runtimes)
        return;
    if (given->layout && given->layout_size <= sizeof runtimes->layout) {
        memcpy(runtimes->layout, given->layout, given->layout_size);
        RELEASE(runtimes->walker, given->runtime);
    }
    RELEASE(walker, given->walk);
    adopt_thread();
}

static void set_shadow_stack(const struct jd_shadow_stack *stack) {
    struct jd_thread *self = jd_self();
    SIGNAL_FENCE();
    STORE(jd_thread.shadow_stack, stack);
    SIGNAL_FENCE();
    if (self)
        self->slot->shadow_stack = (uintptr_t)stack;
    adopt_thread();
}

static uint32_t site(const char *name, const char *file, uint32_t line) {
    return jd_self() ? jd_script_site_id(name, file, line) : 0;
}

const struct jd_runtime_core jd_own_runtime = {hide, set_walker, adopt_thread, set_shadow_stack, site};

bool jd_thread_has_runtime(void) {
    return jd_thread.has_runtime || LOAD(walker);
}

size_t jd_runtime_frames_room(void) {
    size_t most = sizeof(struct jd_runtime_frames) + JD_RUNTIME_MAX_FRAMES * sizeof(struct jd_runtime_frame);
    return jd_thread_has_runtime() ? most + sizeof(uint64_t) : 0;
}

/* Not memcpy, which a sanitizer would take for the program's. */
static bool read_own_memory(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    for (size_t at = 0; at < size; at++)
        ((unsigned char *)to)[at] = ((const volatile unsigned char *)(uintptr_t)address)[at];
    return true;
}

static uint32_t walk(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    if (!LOAD(walker))
        return 0;
    FETCH_ADD(walks_under_way, 1);
    jd_runtime_walker *function = __atomic_load_n(&walker, __ATOMIC_SEQ_CST);
    uint32_t count = function ? function(frames, capacity, cut) : 0;
    FETCH_ADD(walks_under_way, -1u);
    return count < capacity ? count : capacity;
}

size_t jd_add_runtime_frames(struct jd_record_stack *record, size_t room) {
    if (!room)
        return sizeof *record + record->size;
    size_t offset = (record->size + 7) & ~(size_t)7;
    struct jd_runtime_frames *script = (struct jd_runtime_frames *)(record->bytes + offset);
    bool cut = false;
    uint32_t count = jd_read_shadow_stack((uintptr_t)LOAD(jd_thread.shadow_stack), read_own_memory, NULL,
                                          script->frames, JD_RUNTIME_MAX_FRAMES, &cut);
    if (!cut)
        count += walk(script->frames + count, JD_RUNTIME_MAX_FRAMES - count, &cut);
    script->count = count;
    script->cut = cut;
    return sizeof *record + offset + sizeof *script + count * sizeof *script->frames;
}
