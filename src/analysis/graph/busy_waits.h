/* Finds busy waits: a thread spins, yields or naps in a loop until another thread finishes. No call shows such a wait.
 * This reads stacks, so the recorder cannot use it before it has named them. */
#pragma once

#include "analysis/graph/thread_states.h"

/* Appends the thread's state intervals, with each busy wait as one interval that has an inferred wake. */
void find_busy_waits(interval_array *found, struct thread_states *states, uint64_t thread);
