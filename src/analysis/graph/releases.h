/* Finds the release that ended a wait: an unlock, a signal, or a write to a pipe or socket. */
#pragma once

#include "analysis/graph/thread_states.h"

/* The releases in a span of time, indexed as they are needed. A zeroed one is empty. */
struct releases {
    struct map by_process; /* process 0 has the releases of pipes and sockets, which all processes share */
};

/* The last release of `sync_object` between the two times by a thread other than `waiter`, or null. */
const struct event *last_release(struct releases *releases, const struct thread_states *span, uint64_t sync_object,
                                 uint64_t waiter, int64_t from_ns, int64_t until_ns);

void releases_free(struct releases *releases);
