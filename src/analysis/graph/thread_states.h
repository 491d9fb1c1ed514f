/* The state intervals of any recorded thread in one span of time, with no wakes. Each thread's are found once. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

/* Set the first three members, and zero the last. */
struct thread_states {
    const struct timelines *timelines;
    int64_t start_ns, end_ns;
    struct map by_thread;
};

const interval_array *thread_states_of(struct thread_states *states, uint64_t thread);
void thread_states_free(struct thread_states *states);
