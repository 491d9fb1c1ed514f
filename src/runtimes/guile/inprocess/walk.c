/* A thread reads its own Scheme frames, mostly in a signal handler. No other thread can move or free its stack. */
#include "inprocess/writer/sites.h"
#include "runtimes/guile/inprocess/state.h"

THREAD_LOCAL uintptr_t jd_guile_thread;
uintptr_t jd_guile_collector;

/* This holds for the collector's own marking threads too, which run no Scheme. */
static bool is_collecting(const struct jd_record_stack *sample) {
    if (sample->head.word != JD_WAIT_NONE || !jd_runtime_world_is_stopped())
        return false;
    const struct jd_module *module = jd_guile_module_at(sample->pc);
    return module && module == jd_guile_module_at(LOAD(jd_guile_collector));
}

static struct jd_guile_location locate_innermost(struct jd_guile_walk *walk, enum jd_guile_position position) {
    if (position == JD_GUILE_NOT_KNOWN)
        return (struct jd_guile_location){.code = JD_GUILE_PROCEDURE};
    if (jd_guile_is_counting(walk->memory, walk->ip))
        return (struct jd_guile_location){JD_GUILE_PROCEDURE, jd_site_id(JD_COUNTING_FUNCTION, "", 0), 0};
    if (position == JD_GUILE_IN_CALL)
        return (struct jd_guile_location){.code = JD_GUILE_GLUE};
    struct jd_guile_location location = jd_guile_locate(walk->memory, walk->ip);
    location.line = position == JD_GUILE_AT_IP ? location.line : 0;
    return location;
}

uint32_t jd_guile_walk_own_thread(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    const struct jd_record_stack *sample = jd_walked_stack();
    uint32_t count = 0;
    if (capacity && is_collecting(sample))
        frames[count++] = (struct jd_runtime_frame){.function = jd_site_id("(garbage collector)", "", 0)};

    struct jd_tested_pages pages = {0};
    struct jd_memory memory = {jd_read_own_memory, &pages, false};
    struct jd_guile_walk walk;
    if (!jd_guile_walk_start(&walk, &memory, &jd_guile, jd_guile_thread))
        return count;
    uint64_t callee = 0;
    enum jd_guile_position position =
        sample->head.word == JD_WAIT_NONE ? jd_guile_find_position(&walk, sample, &callee) : JD_GUILE_AT_IP;
    struct jd_guile_location called = callee ? jd_guile_locate(&memory, callee) : (struct jd_guile_location){0};
    if (called.code == JD_GUILE_PROCEDURE && count < capacity)
        frames[count++] = (struct jd_runtime_frame){.function = called.function};
    for (struct jd_guile_location at = locate_innermost(&walk, position); at.code != JD_GUILE_NO_CODE;
         at = jd_guile_locate(&memory, walk.ip)) {
        if (at.code == JD_GUILE_PROCEDURE && count == capacity)
            break;
        if (at.code == JD_GUILE_PROCEDURE)
            frames[count++] =
                (struct jd_runtime_frame){at.function, .line = at.line, .anchor = jd_guile_walk_anchor(&walk)};
        if (!jd_guile_walk_step(&walk))
            break;
    }
    *cut = !jd_guile_walk_is_whole(&walk);
    return count;
}
