#include "analysis/graph/declared_states.h"

#include "base/units.h"

/* The kind decides whether a state can be a frame's pacing. Reports show the state's own name. */
static const enum kind KIND_OF_STATE_CLASS[STATE_CLASSES] = {[STATE_CLASS_WORKS] = KIND_CPU,
                                                             [STATE_CLASS_READY] = KIND_PREEMPTED,
                                                             [STATE_CLASS_SLEEPS] = KIND_SLEEP,
                                                             [STATE_CLASS_OUTSIDE] = KIND_IO,
                                                             [STATE_CLASS_WAITS] = KIND_TIMEOUT};

static struct state_interval interval_of(const struct event *span) {
    struct state_interval interval = {span->start_ns, span->end_ns, KIND_OF_STATE_CLASS[span->flags],
                                      .state = span->text, .wait_start_ns = span->start_ns};
    if (span->flags == STATE_CLASS_WAITS && span->waker <= UINT32_MAX && span->woken_for_ns <= (uint64_t)span->end_ns) {
        interval.wake.thread = span->waker ? thread_key(span->process, (uint32_t)span->waker) : 0;
        interval.wake.time_ns = span->end_ns - (int64_t)span->woken_for_ns;
    }
    return interval;
}

/* Work has the stacks that were sampled meanwhile on the real thread that carried it. */
static void add_work(interval_array *intervals, struct state_interval rest, const event_array *samples) {
    for (size_t index = first_ending_after(samples, rest.start_ns);
         index < samples->count && samples->items[index].end_ns < rest.end_ns; index++) {
        const struct event *sample = &samples->items[index];
        if (sample->wait != JD_WAIT_NONE || sample->end_ns == rest.start_ns)
            continue;
        rest.stack = sample->stack;
        ARRAY_PUSH(*intervals, rest);
        ARRAY_LAST(*intervals).end_ns = rest.start_ns = sample->end_ns;
    }
    ARRAY_PUSH(*intervals, rest);
}

void find_declared_states(interval_array *intervals, const struct timelines *timelines, uint64_t key, int64_t start_ns,
                          int64_t end_ns) {
    const struct thread_events *thread = timelines_thread(timelines, key);
    if (!thread)
        return;
    const event_array *spans = &thread->by_type[EVENT_DECLARED];
    int64_t done_ns = start_ns;
    for (size_t index = first_ending_after(spans, start_ns);
         index < spans->count && spans->items[index].start_ns < end_ns; index++) {
        const struct event *span = &spans->items[index];
        if (span->flags >= STATE_CLASSES || !span->text || span->end_ns <= done_ns)
            continue;
        struct state_interval interval = interval_of(span);
        interval.start_ns = max_ns(interval.start_ns, done_ns);
        interval.end_ns = done_ns = min_ns(interval.end_ns, end_ns);
        const struct thread_events *carrier =
            span->flags == STATE_CLASS_WORKS ? timelines_thread(timelines, thread_key(span->process, span->carrier))
                                             : NULL;
        if (carrier)
            add_work(intervals, interval, &carrier->by_type[EVENT_SAMPLE]);
        else
            ARRAY_PUSH(*intervals, interval);
    }
}
