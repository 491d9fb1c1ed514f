/* The edges of the wait graph: finds the thread that ended each wait. */
#pragma once

#include "analysis/graph/releases.h"

/* Appends the thread's state intervals, with their wakes. The pieces of a wait that has a wake are joined. */
void find_wakes(interval_array *linked, struct thread_states *states, struct releases *releases, uint64_t thread);
