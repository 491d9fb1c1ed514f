/* Infers who ended a wait whose wake nobody saw, from what the process's other threads were doing. */
#pragma once

#include "analysis/graph/thread_states.h"

/* Returns a thread_key, or 0 unless exactly one thread fits. */
uint64_t infer_waker(struct thread_states *states, uint64_t waiter, const struct state_interval *wait);
