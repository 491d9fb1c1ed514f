#include "analysis/cause/groups.h"

#include "analysis/cause/culprit.h"
#include "base/units.h"

bool stack_matters(enum kind kind) {
    return kind != KIND_PREEMPTED && kind != KIND_STOPPED && kind != KIND_WAKE_LATENCY && kind != KIND_OVERSLEEP;
}

/* The workers of a pool differ only in a number, and which of them was slow is chance. */
static bool same_pool(const struct thread_group *a, const struct thread_group *b) {
    size_t stem = strcspn(a->name, "0123456789");
    return a->routine == b->routine && (a->name == b->name || (a->routine && stem == strcspn(b->name, "0123456789") &&
                                                               !strncmp(a->name, b->name, stem)));
}

/* Of the waits on the way, the first says most: the rest vary from frame to frame. */
static bool same_kind_and_threads(const struct cause *a, const struct cause *b) {
    if (a->kind != b->kind || a->state != b->state || a->missing != b->missing || !a->via_count != !b->via_count ||
        !a->extra_work_ns != !b->extra_work_ns || !same_pool(&a->thread_group, &b->thread_group))
        return false;
    /* Two different delays behind one call to another process are two causes. */
    if (a->peer.kind != b->peer.kind && a->peer.kind != KIND_UNKNOWN && b->peer.kind != KIND_UNKNOWN)
        return false;
    if (a->via_count && (!same_pool(&a->via[0].thread_group, &b->via[0].thread_group) ||
                         a->via[0].wait != b->via[0].wait || a->via[0].state != b->via[0].state))
        return false;
    return !stack_matters(a->kind) || a->wait == b->wait;
}

/* How many frames from the root the two have in common. */
static uint32_t shared_depth(const struct stack *a, const struct stack *b) {
    uint32_t depth = !a || !b ? 0 : a->depth < b->depth ? a->depth : b->depth;
    a = stack_at_depth(a, depth);
    b = stack_at_depth(b, depth);
    for (; a && b; a = a->caller, b = b->caller)
        if (function_key(a->location) != function_key(b->location))
            depth = a->depth - 1;
    return depth;
}

static uint32_t depth_in_program(const struct stack *stack) {
    while (stack && location_is_system(stack->location))
        stack = stack->caller;
    return stack ? stack->depth : 0;
}

static bool is_unusual_at(const struct cause *cause, uint32_t depth) {
    uint32_t inner = cause->stack ? cause->stack->depth - depth : UINT32_MAX;
    return inner < 64 && cause->unusual >> inner & 1;
}

/* A wait's stack is exact. Samples of work scatter over the callees of whatever was slow, so two stacks are one cause
 * if the one leads on to the other through a function that on-time frames have no time in. A thread's
 * outermost function does not count, since all that the thread does is inside it. */
static bool same_place(const struct cause *a, const struct cause *b) {
    if ((!stack_matters(a->kind) && !a->extra_work_ns) || (!a->stack && !b->stack))
        return true;
    uint32_t shared = shared_depth(a->stack, b->stack);
    uint32_t depth_a = depth_in_program(a->stack);
    uint32_t depth_b = depth_in_program(b->stack);
    if (!shared || (shared < depth_a && shared < depth_b))
        return false;
    if (shared >= depth_a && shared >= depth_b)
        return true;
    if (!depth_in_program(stack_at_depth(a->stack, shared - 1)))
        return false;
    return (a->kind == KIND_CPU || a->kind == KIND_FAULTS || a->extra_work_ns) && is_unusual_at(a, shared) &&
           is_unusual_at(b, shared);
}

static void cut_stack(struct cause *cause, uint32_t depth) {
    uint32_t dropped = cause->stack ? cause->stack->depth - depth : 0;
    cause->unusual = dropped < 64 ? cause->unusual >> dropped : 0;
    cause->stack = stack_at_depth(cause->stack, depth);
}

/* As much as is true of both. One that knows nothing of what the process did contradicts nothing. */
static struct peer common_peer(const struct peer *a, const struct peer *b) {
    if (a->process != b->process)
        return (struct peer){0};
    if (a->kind == KIND_UNKNOWN || b->kind == KIND_UNKNOWN)
        return a->kind == KIND_UNKNOWN ? *b : *a;
    if (a->kind != b->kind || !same_pool(&a->thread_group, &b->thread_group))
        return (struct peer){.process = a->process};
    struct peer common = *a;
    common.stack = stack_at_depth(a->stack, shared_depth(a->stack, b->stack));
    common.text = a->text == b->text ? a->text : NULL;
    return common;
}

static void join(struct group *group, const struct cause *cause, uint64_t frame_number, int64_t lost_ns) {
    uint32_t depth = shared_depth(group->cause.stack, cause->stack);
    struct peer peer = common_peer(&group->cause.peer, &cause->peer);
    bool same_op = group->cause.op == cause->op;
    bool same_text = group->cause.text == cause->text;
    uint8_t zones = 0;
    while (zones < group->cause.zone_count && zones < cause->zone_count &&
           group->cause.zones[zones] == cause->zones[zones])
        zones++;
    if (lost_ns > group->worst_ns) {
        group->cause = *cause;
        group->worst_ns = lost_ns;
        group->worst_frame = frame_number;
    }
    cut_stack(&group->cause, depth);
    group->cause.zone_count = zones;
    group->cause.text = same_text ? cause->text : NULL;
    group->cause.peer = peer;
    group->cause.op = same_op ? cause->op : NULL;
    group->frames++;
    group->lost_ns = min_ns(group->lost_ns + lost_ns, TIME_MAX);
}

uint32_t groups_add(group_array *groups, const struct cause *cause, uint64_t frame_number, int64_t lost_ns) {
    struct group *alike = NULL;
    ARRAY_EACH (group, *groups) {
        if (!same_kind_and_threads(&group->cause, cause))
            continue;
        if (same_place(&group->cause, cause)) {
            join(group, cause, frame_number, lost_ns);
            return group->id;
        }
        if (!alike || group->lost_ns < alike->lost_ns)
            alike = group;
    }
    if (groups->count >= MAX_GROUPS && alike) {
        join(alike, cause, frame_number, lost_ns);
        return alike->id;
    }
    if (groups->count >= 2 * MAX_GROUPS)
        return 0;
    uint32_t id = (uint32_t)groups->count + 1;
    ARRAY_PUSH(*groups, (struct group){*cause, 1, lost_ns, lost_ns, frame_number, id});
    return id;
}

static int by_time_lost(const void *a, const void *b) {
    const struct group *first = a;
    const struct group *second = b;
    return first->lost_ns != second->lost_ns ? COMPARE(second->lost_ns, first->lost_ns)
                                             : COMPARE(first->worst_frame, second->worst_frame);
}

void groups_sort(group_array *groups) {
    ARRAY_SORT(*groups, by_time_lost);
}
