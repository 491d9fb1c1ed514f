#include "analysis/graph/delegated_pauses.h"

#include "base/units.h"

/* The last pause that the wait's waker carried out, if the wait was under way in it; or null. */
static const struct event *pause_behind(const event_array *pauses, const struct state_interval *wait) {
    const struct event *found = NULL;
    for (size_t index = first_ending_after(pauses, min_ns(wait->wait_start_ns, wait->start_ns));
         index < pauses->count && pauses->items[index].start_ns < wait->wake.time_ns; index++) {
        const struct event *pause = &pauses->items[index];
        if (pause->executor && thread_key(pause->process, (uint32_t)pause->executor) == wait->wake.thread)
            found = pause;
    }
    return found;
}

/* A thread that slept or waited into a pause could not have gone on sooner, so that time is the pause's too. */
static int64_t held_since(const interval_array *earlier, int64_t since_ns, const struct event *pause) {
    for (size_t index = earlier->count; index-- && since_ns > pause->start_ns;) {
        const struct state_interval *interval = &earlier->items[index];
        if (interval->kind == KIND_CPU && interval->end_ns - interval->start_ns > MILLISECOND)
            break;
        since_ns = min_ns(since_ns, interval->start_ns);
    }
    return max_ns(since_ns, pause->start_ns);
}

/* What is left of the wait after the pause still leads to the executor, which may have been slow to end it. */
static void add_pieces(interval_array *pieces, struct state_interval wait, const struct event *pause, uint64_t thread) {
    bool outlasts = wait.wake.time_ns > pause->end_ns;
    struct state_interval held = wait;
    held.end_ns = outlasts ? clamp_ns(pause->end_ns, wait.start_ns, wait.end_ns) : wait.end_ns;
    held.kind = KIND_PAUSE;
    held.text = pause->text;
    held.wait_start_ns = held_since(pieces, wait.wait_start_ns, pause);
    held.wake = (struct wake){event_thread(pause) == thread ? 0 : event_thread(pause),
                              min_ns(wait.wake.time_ns, held.end_ns), .only_during_wait = true};
    if (wait.start_ns < min_ns(pause->start_ns, held.end_ns)) {
        struct state_interval before = wait;
        before.end_ns = before.wake.time_ns = held.start_ns = min_ns(pause->start_ns, held.end_ns);
        before.wake.only_during_wait = true;
        ARRAY_PUSH(*pieces, before);
    }
    if (held.start_ns < held.end_ns)
        ARRAY_PUSH(*pieces, held);
    wait.start_ns = wait.wait_start_ns = held.end_ns;
    wait.wake.only_during_wait = true;
    if (wait.start_ns < wait.end_ns)
        ARRAY_PUSH(*pieces, wait);
}

void link_delegated_pauses(interval_array *intervals, const struct timelines *timelines, uint64_t thread) {
    const struct timeline *timeline = timelines_find(timelines, process_of(thread));
    if (!timeline || !timeline->pauses.count)
        return;
    interval_array pieces = {0};
    ARRAY_EACH (interval, *intervals) {
        const struct event *pause = interval->wake.thread ? pause_behind(&timeline->pauses, interval) : NULL;
        if (pause)
            add_pieces(&pieces, *interval, pause, thread);
        else
            ARRAY_PUSH(pieces, *interval);
    }
    ARRAY_FREE(*intervals);
    *intervals = pieces;
}
