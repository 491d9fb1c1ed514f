/* One frame of one process: what each thread was doing, and who woke whom. Threads are worked out on demand. */
#pragma once

#include "analysis/graph/states.h"

struct wait_graph {
    const struct timeline *timeline;
    int64_t start_ns, end_ns;
    struct map threads;
    ARRAY(const struct event *) releases; /* by object, then time */
};

/* The timeline must be sorted, and stay as it is until the wait graph is closed. */
void wait_graph_open(struct wait_graph *wait_graph, const struct timeline *timeline, int64_t start_ns, int64_t end_ns);
void wait_graph_close(struct wait_graph *wait_graph);

/* The path's intervals last as long as the wait graph. */
void wait_graph_walk(struct wait_graph *wait_graph, uint32_t presenter, struct path *path);

/* What a thread was doing, with its wakers, in time order. They may reach beyond the wait graph's times. */
const interval_array *wait_graph_intervals(struct wait_graph *wait_graph, uint32_t serial);
