/* Turns one thread's events into the intervals of what it was doing, before any wake is looked for. */
#pragma once

#include "analysis/graph/path.h"
#include "analysis/graph/timeline.h"

typedef ARRAY(struct state_interval) interval_array;

/* Appends intervals that cover at least `start_ns` to `end_ns` where there is evidence, in order and with no overlap.
 * A wait that only a thread can end is KIND_UNKNOWN here, or KIND_TIMEOUT. */
void find_states(interval_array *intervals, const struct timeline *timeline, const struct thread_line *thread,
                 int64_t start_ns, int64_t end_ns);

static inline bool kind_is_active(enum kind kind) {
    return kind == KIND_CPU || kind == KIND_FAULTS || kind == KIND_PREEMPTED;
}
