#include "inprocess/writer/runtime.h"

#include "inprocess/writer/memory.h"
#include "inprocess/writer/sites.h"
#include "inprocess/writer/thread.h"

enum { MOST_NAPS = 1000 };

static jd_runtime_walker *walkers[JD_MAX_RUNTIMES];
static uint32_t walker_count;
static uint32_t walks_under_way;
static THREAD_LOCAL const struct jd_record_stack *walked_stack;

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
    if (given->runtime >= JD_MAX_RUNTIMES || given->layout_size > JD_MAX_LAYOUT_BYTES)
        return;
    struct jd_runtime_entry *entry = jd_self() ? &jd_process.segment->runtimes.entries[given->runtime] : NULL;
    if (__atomic_exchange_n(&walkers[given->runtime], NULL, __ATOMIC_SEQ_CST)) {
        FETCH_ADD(walker_count, -1u);
        /* The wait is bounded, since a fork may have left behind a thread that was walking. */
        for (int naps = 0; __atomic_load_n(&walks_under_way, __ATOMIC_SEQ_CST) && naps < MOST_NAPS; naps++)
            jd_nap();
    }
    if (entry)
        RELEASE(entry->state, JD_RUNTIME_ABSENT);
    if (!entry || !given->walk)
        return;
    entry->layout = (uintptr_t)given->layout;
    entry->layout_size = (uint32_t)given->layout_size;
    RELEASE(entry->state, JD_RUNTIME_WALKED);
    RELEASE(walkers[given->runtime], given->walk);
    FETCH_ADD(walker_count, 1);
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

const struct jd_runtime_core jd_own_runtime = {hide, set_walker, adopt_thread, set_shadow_stack, site, jd_copy_tested};

bool jd_thread_has_runtime(void) {
    return jd_thread.has_runtime || LOAD(walker_count);
}

size_t jd_runtime_frames_room(void) {
    size_t most = sizeof(struct jd_runtime_frames) + JD_RUNTIME_MAX_FRAMES * sizeof(struct jd_runtime_frame);
    return jd_thread_has_runtime() ? most + sizeof(uint64_t) : 0;
}

/* Not memcpy, which a sanitizer would check as the program's own access. */
static bool read_own_memory(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    for (size_t at = 0; at < size; at++)
        ((unsigned char *)to)[at] = ((const volatile unsigned char *)(uintptr_t)address)[at];
    return true;
}

/* Appends each walker's frames to the first `count`, until a walk is cut short. Returns the new count. */
static uint32_t run_walkers(struct jd_runtime_frame *frames, uint32_t count, bool *cut) {
    if (!LOAD(walker_count))
        return count;
    FETCH_ADD(walks_under_way, 1);
    for (uint32_t runtime = 0; runtime < JD_MAX_RUNTIMES && !*cut; runtime++) {
        jd_runtime_walker *walk = __atomic_load_n(&walkers[runtime], __ATOMIC_SEQ_CST);
        uint32_t added = walk ? walk(frames + count, JD_RUNTIME_MAX_FRAMES - count, cut) : 0;
        for (; added && count < JD_RUNTIME_MAX_FRAMES; added--)
            frames[count++].runtime = runtime;
    }
    FETCH_ADD(walks_under_way, -1u);
    return count;
}

const struct jd_record_stack *jd_walked_stack(void) {
    return walked_stack;
}

size_t jd_add_runtime_frames(struct jd_record_stack *record, size_t room) {
    if (!room)
        return sizeof *record + record->size;
    size_t offset = (record->size + 7) & ~(size_t)7;
    struct jd_runtime_frames *script = (struct jd_runtime_frames *)(record->bytes + offset);
    bool cut = false;
    uint32_t count = jd_read_shadow_stack((uintptr_t)LOAD(jd_thread.shadow_stack), read_own_memory, NULL,
                                          script->frames, JD_RUNTIME_MAX_FRAMES, &cut);
    walked_stack = record;
    script->count = run_walkers(script->frames, count, &cut);
    script->cut = cut;
    return sizeof *record + offset + sizeof *script + script->count * sizeof *script->frames;
}
