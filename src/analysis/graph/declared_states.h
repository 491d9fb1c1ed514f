/* The intervals of a thread whose states its program declares. Nothing is inferred, and every wake is followed. */
#pragma once

#include "analysis/graph/states.h"
#include "model/declared.h"

/* Appends those that overlap `start_ns` to `end_ns`, in order and with their wakers. */
void find_declared_states(interval_array *intervals, const struct timeline *timeline, uint32_t serial, int64_t start_ns,
                          int64_t end_ns);
