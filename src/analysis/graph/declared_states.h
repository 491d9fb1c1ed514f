/* The state intervals of a thread whose states its program declares. Nothing is inferred, and every wake is known. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"
#include "model/declared.h"

/* Appends those that overlap `start_ns` to `end_ns`, in order and with their wakes. */
void find_declared_states(interval_array *intervals, const struct timelines *timelines, uint64_t thread,
                          int64_t start_ns, int64_t end_ns);
