/* The worker threads that a stream's frames wait for: the presenter wakes one, and needs its result in the same frame.
 *
 * A wait that does not block leaves no record. So where a worker finished first, only other frames can tell that the
 * presenter would have waited for it. */
#pragma once

#include "analysis/cause/baseline.h"

enum { MAX_JOINS = 8 };

struct join {
    uint64_t role;   /* of the worker */
    int64_t tail_ns; /* the least work that the presenter has had left after the wait */
};

/* A zeroed one is empty. */
struct joins {
    struct join all[MAX_JOINS];
    size_t count;
};

void joins_learn(struct joins *joins, struct walked_frame *frame, const struct baseline *baseline);

/* Null if frames are not known to wait for that thread. */
const struct join *joins_find(const struct joins *joins, const struct walked_frame *frame, uint64_t thread);

/* When the thread finished the first job that the presenter woke it for in this frame; 0 if there was none. */
int64_t job_end_ns(struct walked_frame *frame, uint64_t thread, int64_t frame_start_ns);
