#include "analysis/cause/declared_states.h"

#include "base/units.h"

/* The kind decides whether a state can be a frame's pacing. Reports show the state's own name. */
static const enum kind KIND_OF_NATURE[NATURES] = {[NATURE_WORKS] = KIND_CPU,
                                                  [NATURE_READY] = KIND_PREEMPTED,
                                                  [NATURE_SLEEPS] = KIND_SLEEP,
                                                  [NATURE_OUTSIDE] = KIND_IO,
                                                  [NATURE_WAITS] = KIND_TIMEOUT};

static struct stretch stretch_of(const struct event *span) {
    struct stretch stretch = {span->start_ns, span->end_ns, KIND_OF_NATURE[span->flags], .state = span->text,
                              .wait_start_ns = span->start_ns};
    if (span->flags == NATURE_WAITS && span->object <= UINT32_MAX && span->value <= (uint64_t)span->end_ns) {
        stretch.waker = (uint32_t)span->object;
        stretch.release_ns = span->end_ns - (int64_t)span->value;
    }
    return stretch;
}

/* Work has the stacks that were sampled meanwhile on the real thread that carried it. */
static void add_work(stretch_array *stretches, struct stretch rest, const event_array *samples) {
    for (size_t index = first_ending_after(samples, rest.start_ns);
         index < samples->count && samples->items[index].end_ns < rest.end_ns; index++) {
        const struct event *sample = &samples->items[index];
        if (sample->wait != JD_WAIT_NONE || sample->end_ns == rest.start_ns)
            continue;
        rest.stack = sample->stack;
        ARRAY_PUSH(*stretches, rest);
        ARRAY_LAST(*stretches).end_ns = rest.start_ns = sample->end_ns;
    }
    ARRAY_PUSH(*stretches, rest);
}

void find_declared_states(stretch_array *stretches, const struct timeline *timeline, uint32_t serial, int64_t start_ns,
                          int64_t end_ns) {
    const struct thread_line *thread = timeline_thread(timeline, serial);
    if (!thread)
        return;
    const event_array *spans = &thread->events[EVENT_DECLARED];
    int64_t done_ns = start_ns;
    for (size_t index = first_ending_after(spans, start_ns);
         index < spans->count && spans->items[index].start_ns < end_ns; index++) {
        const struct event *span = &spans->items[index];
        if (span->flags >= NATURES || !span->text || span->end_ns <= done_ns)
            continue;
        struct stretch stretch = stretch_of(span);
        stretch.start_ns = max_ns(stretch.start_ns, done_ns);
        stretch.end_ns = done_ns = min_ns(stretch.end_ns, end_ns);
        const struct thread_line *carrier =
            span->flags == NATURE_WORKS ? timeline_thread(timeline, span->counts[DECLARED_CARRIER]) : NULL;
        if (carrier)
            add_work(stretches, stretch, &carrier->events[EVENT_SAMPLE]);
        else
            ARRAY_PUSH(*stretches, stretch);
    }
}
