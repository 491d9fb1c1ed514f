#include "analysis/frames/verdict.h"

#include <string.h>

#define FREE_MIN_EXCESS_NS (4 * MILLISECOND)

static bool is_handover(const struct present *present) {
    for (size_t i = 0; i < present->op_count; i++)
        if (strcmp(present->ops[i].name, "handover") == 0)
            return true;
    return false;
}

/* The class of a frame that took too long. */
static enum frame_class hitch_class(const struct frame *frame) {
    int64_t interval_ns = frame_interval_ns(frame);
    if (interval_ns < FREEZE_NS)
        return FRAME_LATE;
    if (interval_ns >= GAP_NS)
        return FRAME_GAP;
    return is_handover(&frame->present) ? FRAME_HANDOVER : FRAME_FREEZE;
}

static int32_t missed_refreshes(const struct frame *frame, double period_ns) {
    double refreshes = (double)frame_interval_ns(frame) / period_ns + 0.5;
    return (refreshes < INT32_MAX ? (int32_t)refreshes : INT32_MAX) - (int32_t)frame->present.hold;
}

void verdict_fixed(struct frame *frame, double period_ns) {
    frame->period_ns = (int64_t)(period_ns + 0.5);
    frame->expected_ns = (int64_t)(period_ns * frame->present.hold + 0.5);
    frame->missed = missed_refreshes(frame, period_ns);
    if (frame->missed > 0)
        frame->class = hitch_class(frame);
    else
        frame->class = frame->missed < 0 ? FRAME_EARLY : FRAME_ON_TIME;
}

void verdict_free(struct frame *frame, int64_t median_ns) {
    if (median_ns == 0) {
        verdict_unknown(frame);
        return;
    }
    int64_t interval_ns = frame_interval_ns(frame);
    frame->period_ns = median_ns;
    frame->expected_ns = median_ns * frame->present.hold;
    bool is_late = interval_ns >= 2 * frame->expected_ns && interval_ns >= frame->expected_ns + FREE_MIN_EXCESS_NS;
    /* Only a hold can excuse a long interval here. Slow neighbours cannot. */
    bool is_frozen = interval_ns >= FREEZE_NS * frame->present.hold;
    frame->class = is_late || is_frozen ? hitch_class(frame) : FRAME_ON_TIME;
    if (frame->class != FRAME_ON_TIME)
        frame->missed = (int32_t)max_ns(missed_refreshes(frame, (double)median_ns), 1);
}

void verdict_unknown(struct frame *frame) {
    /* With a long hold, a long interval may be just what the program meant. */
    int64_t interval_ns = frame_interval_ns(frame);
    bool is_hitch = interval_ns >= FREEZE_NS * frame->present.hold || interval_ns >= GAP_NS;
    frame->class = is_hitch ? hitch_class(frame) : FRAME_UNTIMED;
}
