/* Some runtimes have one thread, the executor, carry out the pauses that other threads ask for. The executor also ends
 * every wait that such a pause caused, but it is the thread that asked that a user can change. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

/* Makes the thread's waits for an executor lead to the thread that set off the pause, for as long as the pause ran. */
void link_delegated_pauses(interval_array *intervals, const struct timelines *timelines, uint64_t thread);
