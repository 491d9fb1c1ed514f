/* Adds to a thread's intervals what overlaps them: stacks, calls into the driver, pauses, and stops of the whole
 * process. */
#pragma once

#include "analysis/graph/states.h"

void decorate_intervals(interval_array *intervals, const struct timeline *timeline, const struct thread_line *thread,
                        int64_t start_ns, int64_t end_ns);
