/* Adds to a thread's stretches what overlaps them: stacks, calls into the driver, pauses, and stops of the whole
 * process. */
#pragma once

#include "analysis/cause/states.h"

void decorate_stretches(stretch_array *stretches, const struct timeline *timeline, const struct thread_line *thread,
                        int64_t start_ns, int64_t end_ns);
