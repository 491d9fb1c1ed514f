#include "analysis/compare/cause_changes.h"

#include "base/units.h"

static const double GROWTH_RISK = 0.05;
enum { LEAST_FRAMES_FOR_LENGTH = 3 };

static bool same_text(const char *a, const char *b) {
    return !strcmp(a ? a : "", b ? b : "");
}

static bool same_threads(const struct cause_change *a, const struct cause_change *b) {
    const struct via_step *first = a->cause->via + a->site.via_first;
    const struct via_step *second = b->cause->via + b->site.via_first;
    int count = a->site.via_count - a->site.via_first;
    if (count != b->site.via_count - b->site.via_first ||
        !same_role(&a->site.thread_group, &b->site.thread_group, stack_matters(a->cause->kind) && a->cause->stack))
        return false;
    for (int index = 0; index < count; index++)
        if (first[index].wait != second[index].wait ||
            !same_role(&first[index].thread_group, &second[index].thread_group, false))
            return false;
    return true;
}

static bool same_kind(const struct cause *a, const struct cause *b) {
    return a->kind == b->kind && a->missing == b->missing && a->vague == b->vague && a->called_late == b->called_late &&
           (!stack_matters(a->kind) || a->wait == b->wait);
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

static bool is_same(const struct cause_change *a, const struct cause_change *b) {
    if (a->site.activity != b->site.activity || !same_threads(a, b))
        return false;
    if (a->site.activity)
        return same_call_site(&a->site, &b->site);
    return same_kind(a->cause, b->cause) &&
           (!stack_matters(a->cause->kind) || same_functions(a->site.stack, b->site.stack));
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
static bool is_alike(const struct cause_change *a, const struct cause_change *b) {
    return (a->cause->kind == KIND_CPU || a->cause->kind == KIND_FAULTS) && same_kind(a->cause, b->cause) &&
           same_threads(a, b) && (leads_to(a->cause, b->cause) || leads_to(b->cause, a->cause));
}

struct cause_change *find_cause_change(const cause_changes *changes, const struct cause *cause, enum run run) {
    const struct cause_change wanted = {.cause = cause, .site = call_site_of(cause)};
    ARRAY_EACH (change, *changes)
        if (is_same(change, &wanted))
            return change;
    ARRAY_EACH (change, *changes)
        if (change->frames[run == RUN_NEW ? RUN_OLD : RUN_NEW] && is_alike(change, &wanted))
            return change;
    return NULL;
}

static struct cause_change *change_for(cause_changes *changes, const struct cause *cause, enum run run) {
    struct cause_change *change = find_cause_change(changes, cause, run);
    if (!change) {
        ARRAY_PUSH(*changes, (struct cause_change){0});
        change = &ARRAY_LAST(*changes);
    }
    if (!change->frames[run]) {
        change->cause = cause;
        change->site = call_site_of(cause);
        change->has_other_contenders = false;
    } else if (cause->kind == KIND_PREEMPTED) {
        change->has_other_contenders |= !same_text(cause->outsider.name, change->cause->outsider.name) ||
                                        !same_text(cause->text, change->cause->text);
    }
    return change;
}

struct cause cause_change_example(const struct cause_change *change) {
    struct cause cause = *change->cause;
    if (change->has_other_contenders && cause.kind == KIND_PREEMPTED) {
        cause.outsider = (struct outsider){0};
        cause.text = NULL;
    }
    return cause;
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
            change->frames[run] += group->frames;
            change->lost_ns[run] = min_ns(change->lost_ns[run] + group->lost_ns, TIME_MAX);
        }
    }
    ARRAY_EACH (change, changes)
        change->status = status_of(change, frames[RUN_NEW] / (frames[RUN_OLD] + frames[RUN_NEW]), burstiness);
    ARRAY_SORT(changes, by_status_and_loss);
    return changes;
}
