/* Adds to a thread's state intervals the events that overlap them: stacks, calls into the driver, pauses, and stops of
 * the whole process. Stacks are only handed on, never read, so the recorder can use this before it has named them. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

void overlay_events(interval_array *intervals, const struct timeline *timeline, const struct thread_events *thread,
                    int64_t start_ns, int64_t end_ns);
