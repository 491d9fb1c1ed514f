#include "analysis/cause/diagnosis.h"

#include "analysis/cause/describe.h"
#include "analysis/cause/producer.h"
#include "base/units.h"

/* Less would rest on one or two samples. */
static const int64_t LEAST_EXTRA_WORK_NS = 10 * MILLISECOND;

/* A late frame's time, as its causes are taken out of it one by one. */
struct remainder {
    const struct walked_frame *frame;
    struct baseline *baseline;
    struct usual usual;
    attributed_array times;
    attributed_array limiter; /* the limiter's steps, whether excused or not */
    int64_t unseen_ns;        /* that the recording left out */
};

static int64_t excuse(int64_t *allowed_ns, int64_t ns) {
    int64_t excused_ns = min_ns(*allowed_ns, ns);
    *allowed_ns -= excused_ns;
    return excused_ns;
}

/* The limiter and the swap are excused for as long as pacing may take. */
static void attribute_steps(struct remainder *rest) {
    const struct walked_frame *frame = rest->frame;
    const struct pacing_places *pacing = &rest->baseline->pacing;
    ARRAY_EACH (step, frame->own_steps) {
        enum pacing_role role = step->interval ? pacing_role_of(pacing, frame, step) : NOT_PACING;
        if (role == PACING_LIMITER)
            ARRAY_PUSH(rest->limiter, (struct attributed_time){step, step_ns(step)});
    }
    struct pacing_allowance allowance = pacing_allowance_of(pacing, frame);
    int64_t *allowed_ns = allowance.allowed_ns;
    int64_t unkept_ns = frame->evidence.unkept_ns;
    ARRAY_EACH (step, frame->own_steps) {
        int64_t *excusable_ns = step->interval ? &allowed_ns[pacing_role_of(pacing, frame, step)] : &unkept_ns;
        int64_t ns = step_ns(step) - excuse(excusable_ns, step_ns(step));
        if (ns)
            ARRAY_PUSH(rest->times, (struct attributed_time){step, ns});
    }
    rest->unseen_ns = frame->evidence.unkept_ns - unkept_ns;
}

/* Returns false, and sets up nothing, unless some kind of `times` has at least that much excess. */
static bool examine_worst(struct candidate *candidate, const attributed_array *times, const struct remainder *rest,
                          int64_t least_ns) {
    weighted_stack_array stacks = weigh_stacks(times, rest->frame, baseline_sample_period_ns(rest->baseline));
    int64_t excess_ns;
    uint64_t kind = worst_kind(&stacks, &rest->usual, &excess_ns);
    if (excess_ns < max_ns(least_ns, 1)) {
        ARRAY_FREE(stacks);
        return false;
    }
    examine(candidate, times, rest->frame, stacks, kind, &rest->usual, excess_ns);
    return true;
}

/* Takes out the candidate's time, and any other time in the same function of the program: the waits and faults of a
 * function that is slow to run are no further causes. */
static void take_out(struct remainder *rest, const struct candidate *candidate, bool whole_producer) {
    const struct stack *extent = candidate->culprit.stack;
    uint64_t unusual = candidate->culprit.unusual;
    for (; extent && extent->caller && location_is_system(extent->location); unusual >>= 1)
        extent = extent->caller;
    bool is_whole_kind = kind_has_no_place(candidate->cause.kind);
    size_t kept = 0;
    ARRAY_EACH (time, rest->times) {
        const struct step *step = time->step;
        bool same_kind = step_kind_key(step) == candidate->kind;
        bool is_inside = role_in(rest->frame, step->thread) == candidate->culprit.role &&
                         stack_goes_through(step_stack(step), extent);
        bool is_taken = whole_producer  ? is_producer_step(rest->frame, step)
                        : is_whole_kind ? same_kind
                                        : is_inside && (same_kind || unusual & 1);
        if (!is_taken)
            rest->times.items[kept++] = *time;
    }
    rest->times.count = kept;
}

/* On a busy machine, a long job waits for a CPU for longer than it runs. That is then the cause, but the job is what a
 * programmer can change, so it is named too if it would have made the frame late by itself. */
static void add_extra_work(struct candidate *preempted, struct remainder *rest) {
    attributed_array work = {0};
    ARRAY_EACH (time, rest->times)
        if (time->step->kind == KIND_CPU)
            ARRAY_PUSH(work, *time);
    int64_t expected_ns = rest->frame->evidence.expected_ns;
    struct candidate job;
    if (expected_ns && examine_worst(&job, &work, rest, max_ns(expected_ns, LEAST_EXTRA_WORK_NS))) {
        if (job.cause.stack && !job.cause.vague && job.culprit.role == preempted->culprit.role) {
            preempted->cause.extra_work_ns = job.cause.excess_ns;
            preempted->cause.stack = job.cause.stack;
            preempted->cause.unusual = job.cause.unusual;
            preempted->extra_work = excess_of(&job);
            take_out(rest, &job, false);
        }
        ARRAY_FREE(job.stacks);
    }
    ARRAY_FREE(work);
}

static bool take_next(struct candidate *candidate, struct remainder *rest, int64_t least_ns) {
    if (!examine_worst(candidate, &rest->times, rest, least_ns))
        return false;
    bool looked_back = candidate->is_in_producer && look_back(candidate, rest->frame, rest->baseline);
    take_out(rest, candidate, looked_back);
    if (candidate->cause.kind == KIND_PREEMPTED && !looked_back)
        add_extra_work(candidate, rest);
    return true;
}

/* With both a frame cap and vsync, the two drift against each other, until the cap ends just after a refresh. The cap
 * is the cause if the frame's work alone would have been on time. */
static bool blame_frame_cap(struct candidate *candidate, const struct remainder *rest) {
    const struct frame_evidence *evidence = &rest->frame->evidence;
    int64_t cap_ns = attributed_total_ns(&rest->limiter);
    if (evidence->dropped || evidence->unkept_ns || cap_ns < MILLISECOND ||
        !pacing_missed_vsync(&rest->baseline->pacing, rest->frame) ||
        attributed_total_ns(&rest->times) > evidence->expected_ns / 10 * 9 ||
        !examine_worst(candidate, &rest->limiter, rest, 0))
        return false;
    candidate->cause.frame_cap = true;
    candidate->culprit.can_refine = false;
    return true;
}

/* What is left of a function that one cause lies in is no second cause. Nor is work that could not be placed, or
 * ordinary work that may only have grown with all the rest. */
static bool is_own_cause(const struct candidate *other, const struct candidate *first) {
    if (other->kind != first->kind)
        return true;
    if (first->cause.kind == KIND_GPU)
        return false;
    if (first->culprit.fits_slowdown && other->culprit.role == first->culprit.role && !other->culprit.unusual)
        return false;
    return !other->cause.vague &&
           (other->culprit.role != first->culprit.role || !stack_goes_through(first->cause.stack, other->cause.stack));
}

static void find_others(struct diagnosis *diagnosis, struct remainder *rest) {
    const struct frame_evidence *evidence = &rest->frame->evidence;
    int64_t least_ns = max_ns(baseline_slack_ns(rest->baseline, evidence), evidence->expected_ns / 4);
    struct cause *first = &diagnosis->first.cause;
    struct candidate other;
    for (int round = 1; evidence->expected_ns && round < MAX_CAUSES && take_next(&other, rest, least_ns); round++) {
        ARRAY_FREE(other.stacks);
        if (!is_own_cause(&other, &diagnosis->first))
            continue;
        /* Causes of one kind share its excess. */
        bool shares = other.kind == diagnosis->first.kind && other.cause.stack;
        if (shares)
            other.cause.excess_ns = min_ns(other.cause.excess_ns, other.culprit.excess_ns);
        if (other.cause.excess_ns < least_ns)
            continue;
        if (shares)
            first->excess_ns = max_ns(first->excess_ns - other.cause.excess_ns, diagnosis->first.culprit.excess_ns);
        diagnosis->others[diagnosis->other_count++] = other.cause;
        diagnosis->excesses[diagnosis->other_count] = (struct cause_excess){excess_of(&other), other.extra_work};
    }
}

static enum missing what_is_missing(const struct frame_evidence *evidence) {
    return evidence->unkept_ns ? MISSING_DETAIL : evidence->dropped ? MISSING_DROP : MISSING_EXCESS;
}

void diagnose(struct diagnosis *diagnosis, const struct walked_frame *frame, struct baseline *baseline) {
    const struct frame_evidence *evidence = &frame->evidence;
    struct remainder rest = {frame, baseline, .usual = {baseline, ON_PATH, 1}};
    attribute_steps(&rest);
    diagnosis->other_count = 0;
    bool has_detail = evidence->unkept_ns < evidence->end_ns - evidence->start_ns;
    if (!blame_frame_cap(&diagnosis->first, &rest)) {
        /* A trifle in the part that was kept does not explain a frame that is mostly missing, nor a dropped one. */
        int64_t least_ns = max_ns(min_ns(rest.unseen_ns, evidence->expected_ns), dropped_ns(evidence) / 2);
        if (has_detail && take_next(&diagnosis->first, &rest, least_ns))
            find_others(diagnosis, &rest);
        else if (!evidence->dropped || evidence->unkept_ns || !find_cause_of_drops(&diagnosis->first, frame, baseline))
            diagnosis->first =
                (struct candidate){.cause = {.missing = what_is_missing(evidence),
                                             .thread_group = thread_group_in(frame, evidence->presenter)}};
    }
    diagnosis->excesses[0] = (struct cause_excess){excess_of(&diagnosis->first), diagnosis->first.extra_work};
    ARRAY_FREE(rest.times);
    ARRAY_FREE(rest.limiter);
}

void diagnosis_free(struct diagnosis *diagnosis) {
    ARRAY_FREE(diagnosis->first.stacks);
}
