#include "analysis/graph/inference.h"

#include "base/units.h"

/* How closely the end of a wait that was only seen in /proc is known. */
static const int64_t END_ERROR_NS = 2 * MILLISECOND;

enum { MAX_THREADS = 128 };

/* If a thread was busy for most of the time between the two, when it last was; else 0. */
static int64_t busy_until(const interval_array *intervals, int64_t from_ns, int64_t until_ns) {
    int64_t busy_ns = 0;
    int64_t last_ns = 0;
    ARRAY_EACH (interval, *intervals) {
        int64_t overlap_ns = min_ns(interval->end_ns, until_ns) - max_ns(interval->start_ns, from_ns);
        if (overlap_ns > 0 && kind_is_active(interval->kind)) {
            busy_ns += overlap_ns;
            last_ns = min_ns(interval->end_ns, until_ns);
        }
    }
    return busy_ns * 2 > until_ns - from_ns ? last_ns : 0;
}

/* Takes the one thread that worked through the wait and up to its end. If several did, it must be the one that stopped
 * there, as the last worker of a parallel loop does. */
uint64_t infer_waker(struct thread_states *states, uint64_t waiter, const struct state_interval *wait) {
    const struct timeline *timeline = timelines_find(states->timelines, process_of(waiter));
    if (timeline->threads.count > MAX_THREADS || wait->end_ns - wait->start_ns < END_ERROR_NS)
        return 0;
    uint64_t busy = 0, busy_count = 0, stopped = 0, stopped_count = 0;
    int64_t from_ns = max_ns(wait->start_ns, states->start_ns);
    int64_t until_ns = min_ns(wait->end_ns + END_ERROR_NS, states->end_ns);
    MAP_EACH (entry, timeline->threads) {
        uint64_t thread = thread_key(timeline->id, (uint32_t)entry->key);
        int64_t last_ns = thread == waiter ? 0 : busy_until(thread_states_of(states, thread), from_ns, until_ns);
        if (!last_ns || last_ns < wait->end_ns - END_ERROR_NS)
            continue;
        busy = thread;
        busy_count++;
        if (last_ns < until_ns) {
            stopped = thread;
            stopped_count++;
        }
    }
    return busy_count == 1 ? busy : stopped_count == 1 ? stopped : 0;
}
