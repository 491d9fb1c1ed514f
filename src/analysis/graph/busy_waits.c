/* Goal: tell a loop that waits for another thread from a limiter's loop, and both from work.
 *
 * Method: a loop is a row of samples in a spin loop or in sched_yield, or a row of like sleeps with no work between
 * them. A loop that waits for a thread ends at the first check after that thread has finished. So exactly that must
 * hold: another thread stops working after the loop's last known check, and before the loop is known to be over.
 *
 *     game     ==s===s===s===w===       s: a sample in the spin loop   w: a sample at work
 *     worker   ============.......
 *                        [   ]          the worker must stop in here
 *
 * That can happen to a limiter by chance, but not regularly. So the earlier runs of the same loop must agree. */
#include "analysis/graph/busy_waits.h"

#include "analysis/graph/candidates.h"
#include "base/units.h"

/* A thread says that it has finished a little before it stops. */
static const int64_t WINDING_DOWN_NS = 300 * MICROSECOND;
/* A thread that goes from work to a spin is seen to do so only within half the time between two samples. */
static const int64_t SAMPLE_ERROR_NS = 2 * MILLISECOND;
/* A shorter break in a thread's work is no stop. */
static const int64_t SHORTEST_STOP_NS = 200 * MICROSECOND;
static const int64_t WORK_BETWEEN_NAPS_NS = 300 * MICROSECOND;
static const int64_t GAP_IN_SPIN_NS = 10 * MILLISECOND;
/* Longer sleeps with no work between them may be a limiter's, in frames that had nothing to do. */
static const int64_t LONGEST_NAP_NS = 12 * MILLISECOND;
static const int64_t EARLIER_RUNS_NS = 150 * MILLISECOND;

enum { FEWEST_NAPS = 2, FEWEST_EARLIER_RUNS = 2, FIT_BLOCKED = 1, FIT_BUSY = 2 };

/* One run of a loop. */
struct loop {
    enum jd_wait wait;                         /* JD_WAIT_NONE if there is no loop */
    const struct state_interval *first, *last; /* set even then */
    int64_t checked_ns;                        /* what the loop waits for had not yet happened */
    int64_t over_ns;                           /* and by now it had */
};

/* ---- Finding loops ---- */

static uint64_t asked_ns_of(const struct event *call) {
    return call->flags & JD_WAIT_ASKED ? call->asked_ns : (uint64_t)(call->end_ns - call->start_ns);
}

static bool is_nap(const struct state_interval *interval) {
    const struct event *call = interval->event;
    if (!is_in_wrapped_wait(interval) || interval->in_driver || interval->kind == KIND_PAUSE)
        return false;
    return asked_ns_of(call) <= (uint64_t)LONGEST_NAP_NS &&
           (call->wait == JD_WAIT_SLEEP || (call->wait == JD_WAIT_POLL && call->flags & JD_WAIT_TIMED_OUT));
}

/* The function_key of the program's own innermost function, or 0. */
static uint64_t caller_of(const struct state_interval *interval) {
    const struct stack *stack = interval->stack;
    while (stack && location_is_system(stack->location))
        stack = stack->caller;
    return stack ? function_key(stack->location) : 0;
}

/* A short nap may have the stack of some other sleep, so the time that it asked for counts too. */
static bool are_one_loop(const struct state_interval *first, const struct state_interval *second) {
    if (is_nap(first) != is_nap(second))
        return false;
    return (caller_of(first) && caller_of(first) == caller_of(second)) ||
           (is_nap(first) && first->event->flags & second->event->flags & JD_WAIT_ASKED &&
            first->event->asked_ns == second->event->asked_ns);
}

/* A loop repeats one length of nap, or lengthens its naps by degrees. Any other sleep is the limiter's, which may have
 * borrowed the loop's stack. */
static bool breaks_pattern(const struct event *nap, const struct event *first, const struct event *last) {
    if ((nap->flags ^ last->flags) & JD_WAIT_ASKED)
        return true;
    bool repeats = first != last && last->flags & JD_WAIT_ASKED && first->asked_ns == last->asked_ns;
    return repeats ? nap->asked_ns != last->asked_ns : asked_ns_of(nap) > 2 * asked_ns_of(last) + MILLISECOND;
}

static struct loop find_naps(const struct state_interval *first, const struct state_interval *end) {
    struct loop loop = {JD_WAIT_NONE, first, .last = first};
    size_t naps = 1;
    int64_t work_ns = 0;
    loop.checked_ns = first->start_ns;
    for (const struct state_interval *next = first + 1; next < end && work_ns < WORK_BETWEEN_NAPS_NS; next++) {
        if (is_nap(next) && !breaks_pattern(next->event, first->event, loop.last->event) &&
            (next->event == loop.last->event || are_one_loop(first, next))) {
            if (next->event != loop.last->event) {
                naps++;
                loop.checked_ns = loop.last->event->end_ns;
            }
            loop.last = next;
            work_ns = 0;
        } else if (!kind_is_active(next->kind)) {
            break;
        } else if (next->kind != KIND_PREEMPTED &&
                   !(next->enclosing_call && next->enclosing_call->wait == JD_WAIT_SLEEP)) {
            work_ns += next->end_ns - next->start_ns;
        }
    }
    loop.wait = naps >= FEWEST_NAPS ? JD_WAIT_POLLING : JD_WAIT_NONE;
    loop.over_ns = loop.last->event->end_ns;
    return loop;
}

/* A few samples in the loop's own function, between two that show the spin, are part of the spin. */
static struct loop find_spin(const struct state_interval *first, const struct state_interval *end,
                             const event_array *samples) {
    struct loop loop = {JD_WAIT_NONE, first, .last = first};
    int64_t gap_ns = 0;
    for (const struct state_interval *next = first + 1; next < end && kind_is_active(next->kind); next++) {
        gap_ns += next->kind == KIND_PREEMPTED ? 0 : next->end_ns - next->start_ns;
        if (spin_of(next)) {
            loop.last = next;
            gap_ns = 0;
        } else if (!are_one_loop(first, next) || gap_ns > GAP_IN_SPIN_NS) {
            break;
        }
    }
    /* An interval with no sample of its own has only borrowed its stack. */
    size_t after = first_ending_after(samples, loop.last->end_ns);
    const struct event *sample = after ? &samples->items[after - 1] : NULL;
    if (!sample || sample->end_ns <= first->start_ns || !spin_in(sample->stack))
        return loop;
    loop.wait = spin_of(first);
    loop.checked_ns = sample->end_ns;
    /* A thread that gets its CPU back may be sampled before it has checked again. */
    int64_t previous_sample_ns = after > 1 ? sample[-1].end_ns : first->start_ns;
    for (const struct state_interval *piece = first; piece <= loop.last; piece++)
        if (piece->kind == KIND_PREEMPTED && piece->end_ns > previous_sample_ns)
            loop.checked_ns = min_ns(loop.checked_ns, piece->start_ns);
    loop.over_ns = loop.last->end_ns;
    /* Between two samples at work, an interval ends halfway. */
    const struct state_interval *next = loop.last + 1;
    if (next < end && kind_is_active(next->kind))
        loop.over_ns += loop.last->end_ns - sample->end_ns;
    return loop;
}

/* The loop that begins at `first`, one of the thread's intervals. */
static struct loop find_loop(struct thread_states *states, uint64_t thread, const struct state_interval *first) {
    const interval_array *intervals = thread_states_of(states, thread);
    const struct state_interval *end = intervals->items + intervals->count;
    if (spin_of(first))
        return find_spin(first, end, &timelines_thread(states->timelines, thread)->by_type[EVENT_SAMPLE]);
    return is_nap(first) ? find_naps(first, end) : (struct loop){JD_WAIT_NONE, first, .last = first};
}

/* ---- Finding the thread that finished ---- */

/* A job may read a file, sleep or wait for a lock. A thread with no job waits for another thread. */
static bool is_blocked_in_job(const struct state_interval *interval) {
    return !kind_is_active(interval->kind) &&
           (wait_is_on_lock(interval->wait) || (interval->wait && !wait_is_on_thread(interval->wait)));
}

/* When the thread went back to work after the interval `last`, as far as is known. */
static int64_t resumed_ns(const struct state_interval *last, const struct state_interval *end, int64_t known_until_ns) {
    for (const struct state_interval *next = last + 1; next < end; next++)
        if (interval_is_busy(next))
            return next->start_ns;
    return last->end_ns < known_until_ns ? TIME_MAX : last->end_ns;
}

/* A thread fits if it was busy for most of the loop, or less well if it was blocked and then had no job left. */
static struct waker_candidate weigh(struct thread_states *states, uint64_t thread, const struct loop *loop) {
    const interval_array *intervals = thread_states_of(states, thread);
    struct waker_candidate candidate = {thread, .fit = 0};
    int64_t from_ns = max_ns(loop->first->start_ns, states->start_ns);
    int64_t busy_ns = 0;
    int64_t blocked_ns = 0;
    interval_array near = intervals_between(intervals, from_ns, loop->over_ns + SAMPLE_ERROR_NS + 1);
    ARRAY_EACH (interval, near) {
        int64_t ns = interval_overlap_ns(interval, from_ns, TIME_MAX);
        blocked_ns += is_blocked_in_job(interval) ? ns : 0;
        if (!ns || !interval_is_busy(interval))
            continue;
        busy_ns += ns;
        const struct state_interval *end = intervals->items + intervals->count;
        const struct state_interval *next = interval + 1 < end ? interval + 1 : NULL;
        int64_t error_ns = next && spin_of(next) ? SAMPLE_ERROR_NS : 0;
        int64_t stop_ns = interval->end_ns;
        if (stop_ns < loop->checked_ns - error_ns || stop_ns > loop->over_ns + WINDING_DOWN_NS + error_ns ||
            resumed_ns(interval, end, states->end_ns) - stop_ns < SHORTEST_STOP_NS)
            continue;
        int64_t half_ns = (stop_ns - from_ns) / 2;
        bool has_no_job = !next || !is_blocked_in_job(next);
        int fit = busy_ns > half_ns ? FIT_BUSY : has_no_job && busy_ns + blocked_ns > half_ns ? FIT_BLOCKED : 0;
        if (fit)
            candidate = (struct waker_candidate){thread, fit, stop_ns};
    }
    return candidate;
}

static struct wake find_finisher(struct thread_states *states, uint64_t waiter, const struct loop *loop) {
    const struct timeline *timeline = timelines_find(states->timelines, process_of(waiter));
    waker_candidates candidates = {0};
    if (!loop->wait || timeline->threads.count > MAX_CANDIDATE_THREADS)
        return (struct wake){0};
    MAP_EACH (entry, timeline->threads)
        if (entry->key != serial_of(waiter))
            ARRAY_PUSH(candidates, weigh(states, thread_key(timeline->id, (uint32_t)entry->key), loop));
    return choose_waker(&candidates, states->timelines);
}

/* Whether most earlier runs of the loop ended with no thread finishing, as a limiter's do. */
static bool usually_ends_by_itself(const struct thread_states *states, uint64_t thread, const struct loop *loop) {
    int64_t end_ns = loop->first->start_ns;
    struct thread_states earlier = {states->timelines, end_ns - EARLIER_RUNS_NS, .end_ns = end_ns};
    const interval_array *intervals = thread_states_of(&earlier, thread);
    size_t runs = 0;
    size_t ended_by_thread = 0;
    for (size_t index = 0; index < intervals->count; index++) {
        struct loop run = find_loop(&earlier, thread, &intervals->items[index]);
        index = (size_t)(run.last - intervals->items);
        if (run.wait && run.over_ns < end_ns && are_one_loop(run.first, loop->first)) {
            runs++;
            ended_by_thread += find_finisher(&earlier, thread, &run).thread != 0;
        }
    }
    thread_states_free(&earlier);
    return runs >= FEWEST_EARLIER_RUNS && ended_by_thread * 2 <= runs;
}

/* ---- Making the wait ---- */

/* The loop up to the wake becomes the wait. The rest of a nap stays a sleep, and the rest of a spin is the work that
 * came next. */
static void add_wait(interval_array *found, const struct loop *loop, struct wake wake, const struct stack *next_stack) {
    const struct state_interval *first = loop->first;
    bool is_spin = loop->wait != JD_WAIT_POLLING;
    wake.time_ns = clamp_ns(wake.time_ns, first->start_ns + 1, loop->last->end_ns);
    ARRAY_PUSH(*found,
               (struct state_interval){first->start_ns, wake.time_ns, is_spin ? KIND_CPU : KIND_SLEEP,
                                       is_spin ? ACTIVITY_CPU : ACTIVITY_BLOCKED, loop->wait, first->stack,
                                       .wait_start_ns = first->start_ns, .wake = wake, .in_driver = first->in_driver});
    for (const struct state_interval *piece = first; piece <= loop->last; piece++) {
        struct state_interval rest = *piece;
        rest.start_ns = max_ns(rest.start_ns, wake.time_ns);
        rest.stack = is_spin && next_stack ? next_stack : rest.stack;
        if (rest.start_ns < rest.end_ns)
            ARRAY_PUSH(*found, rest);
    }
}

void find_busy_waits(interval_array *found, struct thread_states *states, uint64_t thread) {
    const interval_array *intervals = thread_states_of(states, thread);
    for (size_t index = 0; index < intervals->count;) {
        struct loop loop = find_loop(states, thread, &intervals->items[index]);
        index = (size_t)(loop.last - intervals->items) + 1;
        struct wake wake = find_finisher(states, thread, &loop);
        if (wake.thread && !usually_ends_by_itself(states, thread, &loop)) {
            const struct state_interval *next = index < intervals->count ? &intervals->items[index] : NULL;
            add_wait(found, &loop, wake, next && kind_is_active(next->kind) ? next->stack : NULL);
        } else {
            for (const struct state_interval *piece = loop.first; piece <= loop.last; piece++)
                ARRAY_PUSH(*found, *piece);
        }
    }
}
