#include "analysis/graph/thread_states.h"

#include "analysis/graph/outsiders.h"
#include "analysis/graph/overlay.h"
#include "analysis/graph/states.h"
#include "analysis/graph/windows_waits.h"
#include "base/memory.h"

const interval_array *thread_states_of(struct thread_states *states, uint64_t thread) {
    interval_array *intervals = map_get_pointer(&states->by_thread, thread);
    if (intervals)
        return intervals;
    intervals = allocate(sizeof *intervals);
    map_put_pointer(&states->by_thread, thread, intervals);
    const struct thread_events *events = timelines_thread(states->timelines, thread);
    if (events) {
        find_states(intervals, events, states->start_ns, states->end_ns);
        overlay_events(intervals, timelines_find(states->timelines, process_of(thread)), events, states->start_ns,
                       states->end_ns);
        find_outsiders(intervals, events);
        name_windows_waits(intervals, events);
    }
    return intervals;
}

void thread_states_free(struct thread_states *states) {
    MAP_EACH (entry, states->by_thread) {
        interval_array *intervals = map_entry_pointer(entry);
        ARRAY_FREE(*intervals);
        free(intervals);
    }
    map_free(&states->by_thread);
}
