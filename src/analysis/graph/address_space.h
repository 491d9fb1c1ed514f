/* Which thread held the address space's lock (mmap_lock) while another thread waited for the lock. */
#pragma once

#include "analysis/graph/thread_states.h"

/* An inferred wake, whose thread is 0 if the evidence points to no one thread. */
struct wake address_space_wake(struct thread_states *states, uint64_t waiter, const struct state_interval *wait);
