/* The collector works in steps, between which the script runs. Where it has no flag that says so, two samples show it:
 * if the collector has made progress since the last sample, and no step has ended, then a step is under way. */
#include "runtimes/lua/inprocess/collector.h"

#include "inprocess/writer/sampled_pause.h"
#include "inprocess/writer/sites.h"
#include "runtimes/lua/puc.h"

/* A script seldom frees this much by itself, without setting off a step. */
enum { SWEPT_BYTES = 64 << 10 };

static THREAD_LOCAL struct sample {
    uint64_t ticks, step, progress, in_use, gray;
    bool is_in_collector;
} previous;

/* The script stands still during a step, which tells two steps apart that happen to leave the same numbers. */
static uint64_t step_of(const struct jd_lua_walk *walk) {
    uint64_t place = walk->count ? walk->calls[0].base + walk->calls[0].function.instructions : 0;
    return (walk->collector.step * UINT64_C(0x9E3779B97F4A7C15) + place) | 1;
}

static bool has_made_progress(struct jd_lua_walk *walk) {
    walk->reader.memory.failed = false;
    return walk->collector.progress != previous.progress ||
           (int64_t)(previous.in_use - walk->collector.in_use) > SWEPT_BYTES ||
           (previous.gray && walk->collector.gray != previous.gray &&
            jd_memory_u8(&walk->reader.memory, previous.gray + JD_PUC_MARK) & walk->collector.black_mask);
}

bool jd_lua_note_collector(struct jd_lua_walk *walk, uint64_t cpu_ns) {
    static uint32_t name;
    const struct jd_lua_collector *collector = &walk->collector;
    uint64_t step = step_of(walk);
    bool is_same_step = step == previous.step && jd_thread.sampled_pause.previous_ticks == previous.ticks;
    bool is_in_collector =
        collector->state == JD_LUA_COLLECTOR_RUNNING || (collector->state == JD_LUA_COLLECTOR_UNKNOWN && is_same_step &&
                                                         (previous.is_in_collector || has_made_progress(walk)));
    previous = (struct sample){jd_thread.usage.ticks, step,           collector->progress, collector->in_use,
                               collector->gray,       is_in_collector};
    if (is_in_collector && !LOAD(name))
        STORE(name, jd_site_id("gc", "", 0));
    jd_sampled_pause_note(&jd_thread, LOAD(name), is_in_collector ? step : 0, cpu_ns);
    return is_in_collector;
}
