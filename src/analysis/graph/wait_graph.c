#include "analysis/graph/wait_graph.h"

#include "analysis/graph/declared_states.h"
#include "analysis/graph/gpu_track.h"
#include "base/memory.h"

struct graph_thread {
    interval_array intervals;
    size_t unvisited; /* how many of them the walk has not passed */
};

void wait_graph_open(struct wait_graph *graph, const struct timelines *timelines, int64_t start_ns, int64_t end_ns) {
    *graph = (struct wait_graph){.states = {timelines, start_ns, .end_ns = end_ns}};
}

void wait_graph_close(struct wait_graph *graph) {
    MAP_EACH (entry, graph->threads) {
        struct graph_thread *thread = map_entry_pointer(entry);
        ARRAY_FREE(thread->intervals);
        free(thread);
    }
    map_free(&graph->threads);
    releases_free(&graph->releases);
    thread_states_free(&graph->states);
}

static struct graph_thread *thread_in(struct wait_graph *graph, uint64_t key) {
    struct graph_thread *thread = map_get_pointer(&graph->threads, key);
    if (thread)
        return thread;
    thread = allocate(sizeof *thread);
    map_put_pointer(&graph->threads, key, thread);
    const struct timeline *timeline = timelines_find(graph->states.timelines, process_of(key));
    if (serial_of(key) == GPU_SERIAL)
        find_gpu_intervals(&thread->intervals, timeline, graph->states.start_ns, graph->states.end_ns);
    else if (serial_of(key) & DECLARED_SERIAL)
        find_declared_states(&thread->intervals, graph->states.timelines, key, graph->states.start_ns,
                             graph->states.end_ns);
    else
        find_wakes(&thread->intervals, &graph->states, &graph->releases, key);
    link_gpu_waits(&thread->intervals, timeline);
    thread->unvisited = thread->intervals.count;
    return thread;
}

const interval_array *wait_graph_intervals(struct wait_graph *graph, uint64_t thread) {
    return &thread_in(graph, thread)->intervals;
}

static const struct state_interval *find_interval(void *graph, uint64_t key, int64_t time_ns) {
    struct graph_thread *thread = thread_in(graph, key);
    while (thread->unvisited && thread->intervals.items[thread->unvisited - 1].start_ns >= time_ns)
        thread->unvisited--;
    return thread->unvisited ? &thread->intervals.items[thread->unvisited - 1] : NULL;
}

/* The wait with a known waker that a thread was in at that time, or null. */
static const struct state_interval *woken_wait_at(const interval_array *intervals, int64_t time_ns) {
    const struct state_interval *found = intervals_between(intervals, time_ns, time_ns + 1).items;
    return found && found->wake.thread ? found : NULL;
}

void wait_graph_walk(struct wait_graph *graph, uint64_t presenter, struct path *path) {
    path_walk(path, presenter, graph->states.start_ns, graph->states.end_ns, find_interval, graph);
    /* A thread may wait for another twice running, as on its lock and then on its end. The path takes the second wait
     * alone, but it is the first that tells why the thread was held up. */
    ARRAY_EACH (step, path->steps) {
        const struct link *link = step->link == NO_LINK ? NULL : &path->links.items[step->link];
        int64_t middle_ns = step->start_ns + step_ns(step) / 2;
        if (!link || middle_ns >= link->wait->wait_start_ns)
            continue;
        const struct state_interval *earlier = woken_wait_at(wait_graph_intervals(graph, link->thread), middle_ns);
        /* A wait for the graphics driver or for wineserver is none for a thread of the program. */
        if (earlier && (earlier->wake.thread == link->wait->wake.thread ||
                        (!earlier->in_driver && earlier->wait != JD_WAIT_WINESERVER)))
            step->earlier_wait = earlier;
    }
}
