/* What the cycles of a stream add up to, beyond what every stream has. Only judged cycles count. */
#pragma once

#include "analysis/frames/distribution.h"
#include "analysis/frames/judge.h"

/* Recordings store these numbers, from FIRST_STORED_CYCLE_MEASURE on. */
enum cycle_measure {
    CYCLE_WAKE, /* of those that had a due time, and were waiting by then */
    CYCLE_WORK,
    CYCLE_SLACK,    /* of those that met their deadline */
    CYCLE_LATENESS, /* of the others */
    CYCLE_MEASURES,
};

enum { FIRST_STORED_CYCLE_MEASURE = 40 };

/* A zeroed one is empty. */
struct cycle_totals {
    uint64_t catching_up;   /* late cycles that were late only because the one before was */
    int64_t slack_from_top; /* TIME_MAX less the least of CYCLE_SLACK, so that 0 stands for none */
    struct distribution distributions[CYCLE_MEASURES];
};

static inline bool frame_has_wake_latency(const struct frame *frame) {
    return frame->present.cycle.flags & JD_CYCLE_HAS_DUE_TIME && !frame->began_behind;
}

void cycle_totals_add(struct cycle_totals *totals, const struct frame *frame);
void cycle_totals_merge(struct cycle_totals *into, const struct cycle_totals *from);
void cycle_totals_free(struct cycle_totals *totals);

/* The slack that this share of the cycles fell short of: negative for late ones, and exact at 0%. */
double cycle_slack_percentile_ns(const struct cycle_totals *totals, double percent);
