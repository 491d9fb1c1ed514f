/* Turns one thread's own events into state intervals: running, waiting for a CPU, or blocked, and on what. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

/* Appends intervals that cover at least `start_ns` to `end_ns` where there is evidence, in order and with no overlap.
 * A wait that only a thread can end is KIND_UNKNOWN here, or KIND_TIMEOUT. */
void find_states(interval_array *intervals, const struct thread_events *thread, int64_t start_ns, int64_t end_ns);
