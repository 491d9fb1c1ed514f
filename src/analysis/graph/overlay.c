#include "analysis/graph/overlay.h"

#include "base/units.h"

/* A sample from this far outside the frame may still belong to an interval inside it. */
static const int64_t MARGIN_NS = 200 * MICROSECOND;
/* How long a collector may take to stop the other threads, or to let them go. */
static const int64_t STOPPING_NS = 4 * MILLISECOND;

/* Cuts intervals at the ends of `spans`, and changes the pieces inside. `change` returns false if the span has no
 * bearing on the interval, which then stays whole: a thousand short pauses would leave nothing of a wait to go by. */
static void overlay(interval_array *intervals, const event_array *spans,
                    bool (*change)(struct state_interval *, const struct event *, uint32_t), uint32_t thread) {
    size_t index = intervals->count ? first_ending_after(spans, intervals->items[0].start_ns) : spans->count;
    if (index == spans->count || spans->items[index].start_ns >= ARRAY_LAST(*intervals).end_ns)
        return;
    interval_array pieces = {0};
    ARRAY_EACH (interval, *intervals) {
        bool follows_unchanged = false;
        for (int64_t time_ns = interval->start_ns; time_ns < interval->end_ns;) {
            while (index < spans->count && spans->items[index].end_ns <= time_ns)
                index++;
            const struct event *span = index < spans->count ? &spans->items[index] : NULL;
            bool inside = span && span->start_ns <= time_ns;
            struct state_interval piece = *interval;
            piece.start_ns = time_ns;
            piece.end_ns = time_ns =
                !span ? interval->end_ns : min_ns(interval->end_ns, inside ? span->end_ns : span->start_ns);
            bool is_changed = inside && change(&piece, span, thread);
            if (follows_unchanged && !is_changed)
                ARRAY_LAST(pieces).end_ns = piece.end_ns;
            else
                ARRAY_PUSH(pieces, piece);
            follows_unchanged = !is_changed;
        }
    }
    ARRAY_FREE(*intervals);
    *intervals = pieces;
}

static bool put_in_driver(struct state_interval *interval, const struct event *call, uint32_t thread) {
    (void)thread;
    interval->in_driver = true;
    if (kind_is_active(interval->kind))
        return true;
    if (interval->kind != KIND_OVERSLEEP)
        interval->kind = KIND_PRESENT;
    interval->driver_call = call;
    return true;
}

static bool put_in_own_pause(struct state_interval *interval, const struct event *pause, uint32_t thread) {
    (void)thread;
    *interval = (struct state_interval){interval->start_ns, interval->end_ns,         KIND_PAUSE,
                                        interval->activity, .stack = interval->stack, .text = pause->text};
    return true;
}

/* A wait that goes on after the pause was not made longer by it. One that a thread must end leads to that thread. */
static bool was_suspended(const struct event *call, const struct event *pause) {
    return call && call->type != EVENT_PROC_SAMPLE && call->flags & JD_WAIT_SUSPENDED &&
           call->end_ns < pause->end_ns + STOPPING_NS &&
           (!wait_is_on_thread(call->wait) || call->flags & JD_WAIT_TIMED_OUT);
}

/* A collector stops the other threads in ways that no wrapper sees, such as a signal handler that suspends them. A
 * thread that was seen in the same call well before the pause or well after it was not stopped by it. */
static bool put_in_others_pause(struct state_interval *interval, const struct event *pause, uint32_t thread) {
    const struct event *proc_sample = interval->event;
    bool may_be_stopped = !proc_sample || (proc_sample->type == EVENT_PROC_SAMPLE &&
                                           proc_sample->start_ns > pause->start_ns - STOPPING_NS &&
                                           proc_sample->end_ns < pause->end_ns + STOPPING_NS);
    bool is_unexplained = interval->kind == KIND_UNKNOWN || interval->kind == KIND_SLEEP;
    /* After a pause, a call into the driver may well go on to wait for the next refresh. */
    bool was_in_driver =
        interval->kind == KIND_PRESENT && interval->driver_call && interval->driver_call->flags & JD_WAIT_SUSPENDED;
    bool is_held_up = pause->thread != thread &&
                      ((may_be_stopped && is_unexplained) || was_suspended(interval->event, pause) || was_in_driver);
    if (is_held_up)
        *interval = (struct state_interval){
            interval->start_ns,
            interval->end_ns,
            KIND_PAUSE,
            interval->activity,
            .wait = interval->wait,
            .stack = interval->stack,
            .text = pause->text,
            .wait_start_ns = interval->start_ns,
            .wake = {event_thread(pause), interval->end_ns, .inferred = true, .only_during_wait = true}};
    return is_held_up;
}

/* Pauses of different threads may overlap, and overlay() needs spans that do not. So a thread's own are laid over
 * apart, and of the others, one that lies inside another is left out. */
static void overlay_pauses(interval_array *intervals, const event_array *pauses, uint32_t thread, int64_t start_ns,
                           int64_t end_ns) {
    event_array own = {0}, others = {0};
    for (size_t index = first_ending_after(pauses, start_ns); index < pauses->count; index++) {
        const struct event *pause = &pauses->items[index];
        event_array *list = pause->thread == thread ? &own : &others;
        if (pause->start_ns >= end_ns)
            continue;
        while (list == &others && others.count && ARRAY_LAST(others).start_ns >= pause->start_ns)
            others.count--;
        ARRAY_PUSH(*list, *pause);
    }
    overlay(intervals, &own, put_in_own_pause, thread);
    overlay(intervals, &others, put_in_others_pause, thread);
    ARRAY_FREE(own);
    ARRAY_FREE(others);
}

static bool put_in_stop(struct state_interval *interval, const struct event *stop, uint32_t thread) {
    (void)stop, (void)thread;
    if (interval->kind != KIND_CPU)
        *interval = (struct state_interval){interval->start_ns, interval->end_ns, KIND_STOPPED, interval->activity,
                                            .stack = interval->stack};
    return interval->kind != KIND_CPU;
}

/* Samples of one thread in the frame, by the kind of wait that they ended; JD_WAIT_NONE is for those at work. */
struct samples {
    ARRAY(const struct event *) of[JD_WAITS];
    size_t next[JD_WAITS];
};

/* The first sample at or after `time_ns`, and the last before it. Times must not go down from call to call. */
static void find_around(struct samples *samples, enum jd_wait wait, int64_t time_ns, const struct event **before,
                        const struct event **after) {
    size_t *next = &samples->next[wait];
    while (*next < samples->of[wait].count && samples->of[wait].items[*next]->end_ns < time_ns)
        ++*next;
    *before = *next ? samples->of[wait].items[*next - 1] : NULL;
    *after = *next < samples->of[wait].count ? samples->of[wait].items[*next] : NULL;
}

/* A short wait has no stack of its own: one is taken whenever waits of its kind have added up to enough. */
static const struct stack *stack_of_wait(struct samples *samples, const struct event *wait) {
    const struct event *before;
    const struct event *after;
    find_around(samples, wait->wait, wait->end_ns, &before, &after);
    return after ? after->stack : before ? before->stack : NULL;
}

/* Work inside a wrapped call has that call's stack, since samples may be blind to the kernel. */
static bool is_work(const struct state_interval *interval) {
    const struct event *call = interval->enclosing_call;
    return kind_is_active(interval->kind) && !interval->event && (!call || call->end_ns - call->start_ns < MARGIN_NS);
}

static bool has_sample_in(struct samples *samples, const struct state_interval *interval) {
    const struct event *before;
    const struct event *after;
    find_around(samples, JD_WAIT_NONE, interval->start_ns + 1, &before, &after);
    return after && after->end_ns <= interval->end_ns;
}

/* The sampling signal waits for a system call to return, so a sample that came far too late stands for that call. */
static int64_t turn_between(const struct event *before, const struct event *after) {
    int64_t gap_ns = after->end_ns - before->end_ns;
    bool was_held_back = before->cpu_ns && after->cpu_ns / 3 > before->cpu_ns && before->cpu_ns < (uint64_t)gap_ns;
    return before->end_ns + (was_held_back ? (int64_t)before->cpu_ns : gap_ns) / 2;
}

/* Each moment of work takes the nearest sample that no wait parts it from, else the nearest at all. So an interval is
 * cut halfway between the samples in it. */
static void add_sampled(interval_array *pieces, struct samples *samples, struct state_interval interval,
                        int64_t run_start_ns, int64_t run_end_ns) {
    const struct stack *known_stack = interval.activity == ACTIVITY_BLOCKED ? interval.stack : NULL;
    for (int64_t end_ns = interval.end_ns; interval.start_ns < end_ns; interval.start_ns = interval.end_ns) {
        const struct event *before;
        const struct event *after;
        find_around(samples, JD_WAIT_NONE, interval.start_ns + 1, &before, &after);
        bool before_is_near = before && before->end_ns > run_start_ns;
        bool after_is_near = after && after->end_ns <= run_end_ns;
        int64_t turn_ns = before_is_near && after_is_near ? turn_between(before, after) : 0;
        bool takes_before = before && (turn_ns ? interval.start_ns < turn_ns : before_is_near || !after);
        const struct event *sample = takes_before ? before : after;
        interval.stack = known_stack ? known_stack : sample ? sample->stack : NULL;
        interval.end_ns = min_ns(end_ns, takes_before && turn_ns ? turn_ns : after ? after->end_ns : end_ns);
        ARRAY_PUSH(*pieces, interval);
    }
}

/* Handing work to another thread usually ends a phase, just as a wait does. */
static bool released_at(const struct timeline *timeline, uint32_t thread, int64_t time_ns) {
    const event_array *releases = &timeline->releases;
    for (size_t index = first_ending_after(releases, time_ns - 1);
         index < releases->count && releases->items[index].end_ns < time_ns + 10 * MICROSECOND; index++)
        if (releases->items[index].thread == thread)
            return true;
    return false;
}

static void give_stacks(interval_array *intervals, const struct timeline *timeline, const struct thread_events *thread,
                        int64_t start_ns, int64_t end_ns) {
    struct samples samples = {0};
    const event_array *all = &thread->by_type[EVENT_SAMPLE];
    for (size_t index = first_ending_after(all, start_ns);
         index < all->count && all->items[index].end_ns <= end_ns + MARGIN_NS; index++)
        ARRAY_PUSH(samples.of[all->items[index].wait], &all->items[index]);

    interval_array pieces = {0};
    for (size_t first = 0, end = 0; first < intervals->count; first = end) {
        struct state_interval *interval = &intervals->items[end++];
        while (is_work(interval) && end < intervals->count && is_work(&intervals->items[end]) &&
               !released_at(timeline, thread->serial, intervals->items[end].start_ns))
            end++;
        const struct event *call = interval->enclosing_call ? interval->enclosing_call : interval->event;
        if (!is_work(interval) && !interval->stack && call && call->type == EVENT_WAIT)
            interval->stack = stack_of_wait(&samples, call);
        if (!interval->stack && interval->driver_call)
            interval->stack = stack_of_wait(&samples, interval->driver_call);
        for (size_t index = first; index < end; index++)
            if (is_work(interval) || (interval->enclosing_call && has_sample_in(&samples, interval)))
                add_sampled(&pieces, &samples, intervals->items[index], interval->start_ns,
                            intervals->items[end - 1].end_ns);
            else
                ARRAY_PUSH(pieces, *interval);
    }
    ARRAY_FREE(*intervals);
    *intervals = pieces;
    for (size_t wait = 0; wait < JD_WAITS; wait++)
        ARRAY_FREE(samples.of[wait]);
}

void overlay_events(interval_array *intervals, const struct timeline *timeline, const struct thread_events *thread,
                    int64_t start_ns, int64_t end_ns) {
    overlay(intervals, &thread->by_type[EVENT_DRIVER], put_in_driver, thread->serial);
    give_stacks(intervals, timeline, thread, start_ns, end_ns);
    overlay_pauses(intervals, &timeline->pauses, thread->serial, start_ns, end_ns);
    overlay(intervals, &timeline->stops, put_in_stop, thread->serial);
}
