/* Goal: with a queue between two threads, the work that makes a frame late may be over before that frame begins. What
 * the producer does during the frame is only its ordinary work, which is seldom on the path and so looks new.
 *
 * Method: the path is followed on past the frame's start, through the producer's whole busy period. That time is held
 * against what any thread does in on-time frames, on their path or not.
 *
 *     producer   ....[ load_chunk            ][simulate]
 *     presenter      |=...     |=...     |...............=...|
 *                                        ^ the late frame begins
 */
#include "analysis/cause/producer.h"

#include "analysis/cause/describe.h"
#include "base/units.h"

/* The producer's steps, back to where it was last idle or the evidence ends. */
static attributed_array busy_period(const struct walked_frame *longer, int64_t frame_start_ns,
                                    const struct baseline *baseline) {
    attributed_array times = {0};
    ARRAY_EACH (step, longer->own_steps) {
        bool counts = is_producer_step(longer, step) && step->interval;
        if (!counts && step->start_ns < frame_start_ns)
            break;
        if (counts && !baseline_is_pacing(baseline, longer, step))
            ARRAY_PUSH(times, (struct attributed_time){step, step_ns(step)});
    }
    return times;
}

/* A whole kind's excess is understated here, since the busy period may hold the work of fewer frames than it spans. So
 * the kind is chosen by its culprit. */
static uint64_t kind_with_worst_culprit(const weighted_stack_array *stacks, const struct usual *usual,
                                        int64_t *excess_ns) {
    uint64_t worst = worst_kind(stacks, usual, excess_ns);
    struct map tried = {0};
    ARRAY_EACH (stack, *stacks) {
        if (map_get(&tried, stack->kind))
            continue;
        map_put(&tried, stack->kind, 1);
        struct culprit culprit = find_culprit(stacks, stack->kind, usual, 0, TIME_MAX);
        if (!culprit.vague && culprit.excess_ns > *excess_ns) {
            worst = stack->kind;
            *excess_ns = culprit.excess_ns;
        }
    }
    map_free(&tried);
    return worst;
}

bool look_back(struct candidate *candidate, const struct walked_frame *frame, struct baseline *baseline) {
    struct frame_evidence evidence = frame->evidence;
    if (is_producer_step(frame, &ARRAY_LAST(frame->own_steps)))
        evidence.start_ns -= evidence.kept_before_ns;
    struct walked_frame longer;
    walk_frame(&longer, &evidence);
    attributed_array times = busy_period(&longer, frame->evidence.start_ns, baseline);
    int64_t before_ns = times.count ? max_ns(0, frame->evidence.start_ns - ARRAY_LAST(times).step->start_ns) : 0;
    struct usual usual = {baseline, ANY_THREAD,
                          1 + (double)before_ns / (double)max_ns(evidence.expected_ns, MILLISECOND)};
    baseline_set_aside(baseline, frame->evidence.start_ns - before_ns);
    weighted_stack_array stacks = weigh_stacks(&times, &longer, baseline_sample_period_ns(baseline));
    int64_t excess_ns;
    uint64_t kind = kind_with_worst_culprit(&stacks, &usual, &excess_ns);
    /* The producer may have fallen behind by less than the presenter waited, which has other work before it waits. */
    bool is_found = excess_ns > 0 && excess_ns >= candidate->cause.excess_ns / 4;
    if (is_found) {
        ARRAY_FREE(candidate->stacks);
        examine(candidate, &times, &longer, stacks, kind, &usual, excess_ns);
        candidate->from_ns = before_ns ? frame->evidence.start_ns - before_ns : 0;
        attributed_array inside = times_in_culprit(&times, &longer, kind, &candidate->culprit);
        if (!candidate->cause.vague)
            candidate->cause.earlier_ns = max_ns(0, frame->evidence.start_ns - ARRAY_LAST(inside).step->start_ns);
        ARRAY_FREE(inside);
        baseline_drop_aside(baseline);
    } else {
        baseline_take_back(baseline);
        ARRAY_FREE(stacks);
    }
    ARRAY_FREE(times);
    walked_frame_free(&longer);
    return is_found;
}

/* A wait for anything but a file may only mean that the thread has nothing to do. */
static bool is_effort(const struct state_interval *interval) {
    return interval->kind == KIND_CPU || interval->kind == KIND_FAULTS || interval->kind == KIND_PREEMPTED ||
           (interval->kind == KIND_IO && interval->text && interval->text[0] == '/');
}

/* Returns 0, and sets up nothing, unless the times have an excess of over `least_ns` whose place is known. */
static int64_t find_named_excess(struct candidate *found, const attributed_array *times,
                                 const struct walked_frame *frame, const struct usual *usual, int64_t least_ns) {
    weighted_stack_array stacks = weigh_stacks(times, frame, baseline_sample_period_ns(usual->baseline));
    int64_t excess_ns;
    uint64_t kind = kind_with_worst_culprit(&stacks, usual, &excess_ns);
    if (excess_ns > least_ns) {
        examine(found, times, frame, stacks, kind, usual, excess_ns);
        if (!found->cause.vague && (found->cause.stack || found->cause.kind == KIND_PREEMPTED))
            return excess_ns;
    }
    ARRAY_FREE(stacks);
    return 0;
}

/* On a busy machine a long job waits for a CPU for longer than it runs, but the job is what a programmer can change. */
static void name_starved_work(struct cause *preempted, const attributed_array *times, const struct walked_frame *frame,
                              const struct usual *usual) {
    attributed_array work = {0};
    ARRAY_EACH (time, *times)
        if (time->step->kind == KIND_CPU)
            ARRAY_PUSH(work, *time);
    struct candidate job;
    if (find_named_excess(&job, &work, frame, usual, frame->evidence.expected_ns)) {
        preempted->extra_work_ns = job.cause.excess_ns;
        preempted->stack = job.cause.stack;
        preempted->unusual = job.cause.unusual;
        ARRAY_FREE(job.stacks);
    }
    ARRAY_FREE(work);
}

/* Replaces `best` if the thread has a culprit with more excess than `*most_ns`. */
static void examine_thread(struct candidate *best, int64_t *most_ns, struct walked_frame *frame, uint64_t thread,
                           const struct usual *usual) {
    const struct frame_evidence *evidence = &frame->evidence;
    const interval_array *intervals = thread_states_of(&frame->graph.states, thread);
    step_array steps = {0};
    for (size_t index = intervals->count; index--;) {
        const struct state_interval *interval = &intervals->items[index];
        struct step step = {max_ns(interval->start_ns, evidence->start_ns),
                            min_ns(interval->end_ns, evidence->end_ns),
                            thread,
                            interval->kind,
                            interval,
                            .link = NO_LINK};
        if (step_ns(&step) > 0 && is_effort(interval))
            ARRAY_PUSH(steps, step);
    }
    attributed_array times = {0};
    ARRAY_EACH (step, steps)
        ARRAY_PUSH(times, (struct attributed_time){step, step_ns(step)});
    struct candidate found;
    int64_t excess_ns = find_named_excess(&found, &times, frame, usual, *most_ns);
    if (excess_ns) {
        if (found.cause.kind == KIND_PREEMPTED)
            name_starved_work(&found.cause, &times, frame, usual);
        ARRAY_FREE(best->stacks);
        *best = found;
        *most_ns = excess_ns;
    }
    ARRAY_FREE(times);
    ARRAY_FREE(steps);
}

bool find_cause_of_drops(struct candidate *candidate, const struct walked_frame *frame, struct baseline *baseline) {
    enum { MOST_THREADS = 128 }; /* of more, the baseline does not know them all */
    struct frame_evidence evidence = frame->evidence;
    const struct timeline *timeline = timelines_find(evidence.timelines, process_of(evidence.presenter));
    if (!timeline || timeline->threads.count > MOST_THREADS || !evidence.expected_ns || !baseline->scene_frames)
        return false;
    evidence.start_ns -= evidence.kept_before_ns;
    struct walked_frame longer;
    walk_frame(&longer, &evidence);
    baseline_set_aside(baseline, evidence.start_ns);
    struct usual usual = {baseline, ANY_THREAD,
                          (double)(evidence.end_ns - evidence.start_ns) / (double)evidence.expected_ns};
    struct candidate best = {.cause = {0}};
    int64_t least_ns = dropped_ns(&evidence) / 2, most_ns = least_ns;
    MAP_EACH (entry, timeline->threads)
        examine_thread(&best, &most_ns, &longer, thread_key(timeline->id, (uint32_t)entry->key), &usual);
    walked_frame_free(&longer);
    if (most_ns == least_ns) {
        baseline_take_back(baseline);
        return false;
    }
    baseline_drop_aside(baseline);
    *candidate = best;
    candidate->cause.made_drops = true;
    candidate->culprit.can_refine = false;
    return true;
}
