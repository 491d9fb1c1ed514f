/* Goal: put the GPU on the critical path for just the time in which a thread was held up by it.
 *
 * Method: no wrapper sees what a driver waits for, so it is told by time. A wait in the driver was for the work that
 * the GPU finished before the call returned. It is cut into pieces, and those that such work covers get a wake from the
 * track. What is left keeps its kind: it was for the display, or for the driver's own threads.
 *
 *     game    ====(..................)|     ( ) a present, in which the thread is blocked
 *     GPU       aaaaaaaaaaaa   bbbbbbbbb    b ends after the call, so the call did not wait for it
 *     path    ggggGGGGGGGGGGpppppppppg
 */
#include "analysis/graph/gpu_track.h"

#include "base/units.h"

/* The end of a wait that was seen only in /proc is known no better than this. */
static const int64_t SAMPLED_WAIT_ERROR_NS = 2 * MILLISECOND;
static const int64_t CLOCK_ERROR_NS = 200 * MICROSECOND;

/* Queues finish their work out of order, but never this many pieces of it. */
enum { MOST_OVERTAKING = 256 };

static const struct stack *submitting_stack(const struct timeline *timeline, const struct event *work) {
    const event_array *submits = &timeline->gpu_submits;
    int64_t submitted_ns = (int64_t)(work->submitted_ns % (uint64_t)TIME_MAX);
    for (size_t index = first_ending_after(submits, submitted_ns - MILLISECOND);
         index < submits->count && submits->items[index].end_ns < submitted_ns + MILLISECOND; index++)
        if (submits->items[index].submission == work->submission)
            return submits->items[index].stack;
    return NULL;
}

/* Where queues ran side by side, the time goes to the work that ended first. */
void find_gpu_intervals(interval_array *intervals, const struct timeline *timeline, int64_t start_ns, int64_t end_ns) {
    const event_array *all = timeline ? &timeline->gpu_work : &(event_array){0};
    int64_t done_ns = start_ns;
    size_t beyond = 0;
    for (size_t index = first_ending_after(all, start_ns); index < all->count && beyond < MOST_OVERTAKING; index++) {
        const struct event *work = &all->items[index];
        int64_t from_ns = max_ns(work->start_ns, done_ns);
        beyond += from_ns >= end_ns;
        if (from_ns >= end_ns || from_ns >= work->end_ns)
            continue;
        ARRAY_PUSH(*intervals, (struct state_interval){from_ns, work->end_ns, KIND_GPU, ACTIVITY_BLOCKED,
                                                       .stack = submitting_stack(timeline, work),
                                                       .wait_start_ns = from_ns, .event = work});
        done_ns = work->end_ns;
    }
}

/* A thread that signals the end of a wait in the driver is the driver's own. Calls that no wrapper sees wait for it
 * too.
 */
static struct map find_driver_threads(const interval_array *intervals) {
    struct map threads = {0};
    ARRAY_EACH (wait, *intervals)
        if (wait->in_driver && wait->wake.thread && wait->kind != KIND_PAUSE && !wait_is_on_lock(wait->wait))
            map_put(&threads, wait->wake.thread, 1);
    return threads;
}

/* A frame cap may sleep inside a present. */
static bool may_wait_for_gpu(const struct state_interval *interval, const struct map *driver_threads) {
    bool is_for_driver =
        interval->kind == KIND_PRESENT || (interval->wake.thread && map_get(driver_threads, interval->wake.thread) &&
                                           wait_is_on_thread(interval->wait) && interval->kind != KIND_PAUSE);
    return is_for_driver && !(is_in_wrapped_wait(interval) && interval->wait == JD_WAIT_SLEEP);
}

static int64_t latest_awaited_end(const struct state_interval *wait) {
    return wait->driver_call ? wait->driver_call->end_ns + CLOCK_ERROR_NS : wait->end_ns + SAMPLED_WAIT_ERROR_NS;
}

/* A driver's thread that ended the wait matters only for the time that the GPU leaves unexplained. Its past is not
 * followed, since that would lead round the GPU. */
static void add_remainder(interval_array *pieces, struct state_interval piece, int64_t start_ns, int64_t end_ns) {
    if (start_ns >= end_ns)
        return;
    piece.start_ns = piece.wait_start_ns = start_ns;
    piece.end_ns = end_ns;
    piece.wake.time_ns = clamp_ns(piece.wake.time_ns, start_ns, end_ns);
    piece.wake.only_during_wait = true;
    ARRAY_PUSH(*pieces, piece);
}

static void cut_wait(interval_array *pieces, const struct state_interval *wait, const struct timeline *timeline) {
    interval_array running = {0};
    find_gpu_intervals(&running, timeline, wait->start_ns, wait->end_ns);
    int64_t done_ns = wait->start_ns;
    ARRAY_EACH (work, running) {
        if (work->end_ns > latest_awaited_end(wait))
            break;
        add_remainder(pieces, *wait, done_ns, work->start_ns);
        struct state_interval piece = *wait;
        piece.start_ns = piece.wait_start_ns = work->start_ns;
        piece.end_ns = done_ns = min_ns(work->end_ns, wait->end_ns);
        piece.wait = outermost_wait(wait);
        piece.wake = (struct wake){gpu_track_of(timeline->id), done_ns, .only_during_wait = true};
        piece.self_timed = false;
        piece.in_driver = true;
        piece.outsider = NULL;
        ARRAY_PUSH(*pieces, piece);
    }
    add_remainder(pieces, *wait, done_ns, wait->end_ns);
    ARRAY_FREE(running);
}

void link_gpu_waits(interval_array *intervals, const struct timeline *timeline) {
    if (!timeline || !timeline->gpu_work.count)
        return;
    interval_array pieces = {0};
    struct map driver_threads = find_driver_threads(intervals);
    ARRAY_EACH (interval, *intervals) {
        if (may_wait_for_gpu(interval, &driver_threads))
            cut_wait(&pieces, interval, timeline);
        else
            ARRAY_PUSH(pieces, *interval);
    }
    map_free(&driver_threads);
    ARRAY_FREE(*intervals);
    *intervals = pieces;
}
