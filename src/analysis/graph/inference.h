/* Infers who ended a wait whose wake nobody saw, from what the other threads were doing. */
#pragma once

#include "analysis/graph/thread_states.h"

/* The wake has no thread unless one thread fits, or two. */
struct wake infer_wake(struct thread_states *states, uint64_t waiter, const struct state_interval *wait);
