#include "analysis/frames/cycle_verdict.h"

#include "base/units.h"

void verdict_cycle(struct frame *frame, bool follows_late_cycle) {
    const struct cycle *cycle = &frame->present.cycle;
    int64_t previous_end_ns = frame->start_ns;
    int64_t due_ns = cycle_due_ns(cycle, frame->present.time_ns);
    frame->start_ns = clamp_ns(due_ns, previous_end_ns, frame->present.time_ns);
    frame->rest_ns = frame->start_ns - previous_end_ns;
    frame->began_behind = due_ns < previous_end_ns;
    frame->pacing = PACING_FIXED;
    frame->period_ns = cycle->period_ns;
    frame->expected_ns = max_ns(cycle_budget_ns(cycle), 1);
    frame->class = cycle->flags & JD_CYCLE_RESUMED ? FRAME_UNTIMED : cycle_is_late(cycle) ? FRAME_LATE : FRAME_ON_TIME;
    if (frame->class != FRAME_LATE)
        return;
    frame->missed = (int32_t)clamp_ns((cycle->period_ns - 1 - cycle->slack_ns) / cycle->period_ns, 1, INT32_MAX);
    frame->is_catching_up = follows_late_cycle && frame->began_behind && frame_interval_ns(frame) <= frame->expected_ns;
}
