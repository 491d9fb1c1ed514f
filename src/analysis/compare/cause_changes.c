#include "analysis/compare/cause_changes.h"

#include "base/units.h"

static const double GROWTH_RISK = 0.05;
enum { LEAST_FRAMES_FOR_LENGTH = 3 };

static bool same_text(const char *a, const char *b) {
    return !strcmp(a ? a : "", b ? b : "");
}

/* Pools number their threads, and which of them gets a job is chance. */
static bool same_thread_group(const struct thread_group *a, const struct thread_group *b) {
    size_t length = strcspn(a->name, "0123456789");
    return length == strcspn(b->name, "0123456789") && !strncmp(a->name, b->name, length) &&
           same_text(a->routine, b->routine);
}

static bool same_story(const struct cause *a, const struct cause *b) {
    if (a->kind != b->kind || a->missing != b->missing || a->via_count != b->via_count ||
        !same_thread_group(&a->thread_group, &b->thread_group))
        return false;
    for (size_t index = 0; index < a->via_count; index++)
        if (a->via[index].wait != b->via[index].wait ||
            !same_thread_group(&a->via[index].thread_group, &b->via[index].thread_group))
            return false;
    return !stack_matters(a->kind) || a->wait == b->wait;
}

static const struct stack *in_program(const struct stack *stack) {
    while (stack && location_is_system(stack->location))
        stack = stack->caller;
    return stack;
}

static bool same_functions(const struct stack *a, const struct stack *b) {
    for (a = in_program(a), b = in_program(b); a && b; a = in_program(a->caller), b = in_program(b->caller))
        if (!same_text(a->location->function, b->location->function))
            return false;
    return !a && !b;
}

static bool is_same(const struct cause *a, const struct cause *b) {
    return same_story(a, b) && (!stack_matters(a->kind) || same_functions(a->stack, b->stack));
}

/* Whether `outer` stops at a function, unusual in both, that `inner` goes on from. */
static bool leads_to(const struct cause *outer, const struct cause *inner) {
    if (!(outer->unusual & 1) || !in_program(outer->stack))
        return false;
    for (const struct stack *stack = inner->stack; stack; stack = stack->caller)
        if (same_functions(outer->stack, stack))
            return true;
    return false;
}

/* Samples of slow work scatter over its callees, so one run may have followed it deeper than the other. */
static bool is_alike(const struct cause *a, const struct cause *b) {
    return (a->kind == KIND_CPU || a->kind == KIND_FAULTS) && same_story(a, b) && (leads_to(a, b) || leads_to(b, a));
}

struct cause_change *find_cause_change(const cause_changes *changes, const struct cause *cause, enum run run) {
    ARRAY_EACH (change, *changes)
        if (is_same(change->cause, cause))
            return change;
    ARRAY_EACH (change, *changes)
        if (change->frames[run == RUN_NEW ? RUN_OLD : RUN_NEW] && is_alike(change->cause, cause))
            return change;
    return NULL;
}

static struct cause_change *change_for(cause_changes *changes, const struct cause *cause, enum run run) {
    struct cause_change *change = find_cause_change(changes, cause, run);
    if (change)
        return change;
    ARRAY_PUSH(*changes, (struct cause_change){.cause = cause});
    return &ARRAY_LAST(*changes);
}

/* It has grown if it strikes more often than chance explains, or loses twice as much each time. */
static enum cause_status status_of(const struct cause_change *change, double new_share, double burstiness) {
    double old_frames = (double)change->frames[RUN_OLD];
    double new_frames = (double)change->frames[RUN_NEW];
    if (!change->frames[RUN_OLD] || !change->frames[RUN_NEW])
        return change->frames[RUN_NEW] ? CAUSE_NEW : CAUSE_GONE;
    bool is_more_frequent = chance_of_second(old_frames / burstiness, new_frames / burstiness, new_share) < GROWTH_RISK;
    bool is_longer = old_frames >= LEAST_FRAMES_FOR_LENGTH && new_frames >= LEAST_FRAMES_FOR_LENGTH &&
                     (double)change->lost_ns[RUN_NEW] / new_frames > 2 * (double)change->lost_ns[RUN_OLD] / old_frames;
    return is_more_frequent || is_longer ? CAUSE_GROWN : CAUSE_KEPT;
}

static int by_status_and_loss(const void *a, const void *b) {
    const struct cause_change *first = a;
    const struct cause_change *second = b;
    int order = COMPARE(first->status, second->status);
    if (!order)
        order = COMPARE(second->lost_ns[RUN_NEW], first->lost_ns[RUN_NEW]);
    return order ? order : COMPARE(second->lost_ns[RUN_OLD], first->lost_ns[RUN_OLD]);
}

cause_changes compare_causes(const struct stream_report *const streams[RUNS], double burstiness) {
    cause_changes changes = {0};
    double frames[RUNS];
    for (enum run run = 0; run < RUNS; run++) {
        frames[run] = (double)(streams[run]->totals.frames - streams[run]->frames_dropped);
        ARRAY_EACH (group, streams[run]->groups) {
            struct cause_change *change = change_for(&changes, &group->cause, run);
            if (!change->frames[run])
                change->cause = &group->cause;
            change->frames[run] += group->frames;
            change->lost_ns[run] = min_ns(change->lost_ns[run] + group->lost_ns, TIME_MAX);
        }
    }
    ARRAY_EACH (change, changes)
        change->status = status_of(change, frames[RUN_NEW] / (frames[RUN_OLD] + frames[RUN_NEW]), burstiness);
    ARRAY_SORT(changes, by_status_and_loss);
    return changes;
}
