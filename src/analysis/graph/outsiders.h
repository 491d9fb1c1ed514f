/* Joins the recorder's looks at other processes to the intervals that they explain. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

/* Sets `outsider` in the thread's waits for a CPU and for other processes, where the evidence is enough. */
void find_outsiders(interval_array *intervals, const struct thread_events *thread);
