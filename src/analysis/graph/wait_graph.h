/* The wait graph of a span of time, over all recorded processes: what each thread was doing (its state intervals), and
 * who ended each of its waits (their wakes). A thread's part is built when it is first asked for. */
#pragma once

#include "analysis/graph/path.h"
#include "analysis/graph/wakes.h"

struct wait_graph {
    struct thread_states states;
    struct releases releases;
    struct map threads; /* those that have their wakes, by thread_key */
};

/* The timelines must be sorted, and stay as they are until the graph is closed. */
void wait_graph_open(struct wait_graph *graph, const struct timelines *timelines, int64_t start_ns, int64_t end_ns);
void wait_graph_close(struct wait_graph *graph);

/* In time order. They may reach beyond the graph's span, and last as long as the graph. */
const interval_array *wait_graph_intervals(struct wait_graph *graph, uint64_t thread);

/* The critical path that ends on `presenter` at the end of the graph's span. A graph is walked at most once. */
void wait_graph_walk(struct wait_graph *graph, uint64_t presenter, struct path *path);
