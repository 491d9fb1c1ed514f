#include "inprocess/agent/timers/timer_loops.h"

#include "inprocess/agent/timers/grid.h"
#include "inprocess/writer/cycles.h"
#include "inprocess/writer/thread.h"
#include "wire/thread_names.h"

/* Slower threads are heartbeats and housekeeping, unless the user says otherwise. */
static const int64_t LONGEST_PERIOD_NS = 101000000, LONGEST_PICKED_PERIOD_NS = 4000000000;

enum { ABANDONED_AFTER_MS = 1000 };

static THREAD_LOCAL struct timer_loop {
    uintptr_t place, other_place; /* the latter is of the last wait, if that was not the loop's */
    uint64_t woke_ticks, waits_ticks;
    struct jd_grid grid;
    uint32_t serial; /* of the thread, which a fork changes */
    bool is_relative, continues_grid;
} loop;

void jd_timer_loop_waits(uintptr_t place) {
    if (place != loop.place || loop.waits_ticks > loop.woke_ticks)
        return;
    jd_cycle_end(JD_SOURCE_TIMER, loop.serial, 0, 0);
    loop.waits_ticks = jd_ticks();
}

int64_t jd_timer_loop_waited_ns(void) {
    uint64_t ticks = jd_ticks();
    return loop.waits_ticks > loop.woke_ticks && ticks > loop.waits_ticks
               ? (int64_t)jd_ticks_to_ns(ticks - loop.waits_ticks)
               : 0;
}

/* A loop may have other waits inside its cycles. Those come once between its own, or are less exact. */
static bool takes_over(const struct jd_timer_wait *wait, uint64_t ticks) {
    bool is_abandoned = ticks - loop.woke_ticks > ABANDONED_AFTER_MS * jd_ticks_per_ms() &&
                        (int64_t)jd_ticks_to_ns(ticks - loop.woke_ticks) > 4 * loop.grid.period_ns;
    if (wait->is_relative != loop.is_relative)
        return wait->is_relative ? is_abandoned && !loop.grid.is_steady : is_abandoned || !loop.grid.is_steady;
    return wait->place == loop.other_place && (is_abandoned || loop.grid.votes <= 0);
}

static bool is_watched(const struct jd_thread *self, bool is_picked) {
    const struct jd_settings *settings = &jd_process.settings;
    if (jd_names_hold(settings->skipped_timer_threads, self->slot->name))
        return false;
    if (settings->timer_threads[0])
        return is_picked;
    return !LOAD(jd_process.presents) && !LOAD(jd_process.has_cycles) && !settings->frame_symbol[0];
}

void jd_timer_loop_woke(const struct jd_timer_wait *wait) {
    static const uint32_t FLAGS[] = {[JD_GRID_POSSIBLE] = JD_CYCLE_TENTATIVE | JD_CYCLE_UNLIKELY,
                                     [JD_GRID_LIKELY] = JD_CYCLE_TENTATIVE,
                                     [JD_GRID_SHIFTED] = JD_CYCLE_NEW_GRID};
    struct jd_thread *self = jd_self();
    bool is_picked = self && jd_names_hold(jd_process.settings.timer_threads, self->slot->name);
    if (!self || !is_watched(self, is_picked))
        return;
    uint64_t ticks = jd_ticks();
    if (loop.serial != self->serial || (wait->place != loop.place && takes_over(wait, ticks))) {
        jd_cycle_cancel(JD_SOURCE_TIMER, loop.serial);
        loop = (struct timer_loop){wait->place, .serial = self->serial, .is_relative = wait->is_relative};
    }
    loop.other_place = wait->place;
    if (wait->place != loop.place)
        return;
    loop.woke_ticks = ticks;
    loop.waits_ticks = 0;

    int64_t due_ns = (int64_t)jd_monotonic_ns() - wait->late_ns;
    struct jd_wake_up wake_up = {wait->due_ns ? wait->due_ns : due_ns, wait->asked_ns, self->cycle.was_late};
    enum jd_grid_verdict verdict =
        jd_grid_add(&loop.grid, &wake_up, is_picked ? LONGEST_PICKED_PERIOD_NS : LONGEST_PERIOD_NS);
    uint32_t flags = FLAGS[verdict] | (loop.continues_grid ? 0 : JD_CYCLE_NEW_GRID) | (is_picked ? JD_CYCLE_PICKED : 0);
    loop.continues_grid = verdict != JD_GRID_NONE;
    if (loop.continues_grid)
        jd_cycle_begin(&(struct jd_cycle){JD_SOURCE_TIMER, loop.serial, due_ns, 0, loop.grid.period_ns, flags});
}
