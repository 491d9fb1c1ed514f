#include "analysis/cause/groups.h"

#include "analysis/cause/culprit.h"
#include "analysis/cause/outside.h"
#include "base/units.h"

/* A nameless function stands for its callees only this far down: further off, they may be a different job. */
enum { MOST_NAMELESS_CALLEES = 2 };

static bool has_place(const struct cause *cause) {
    return stack_matters(cause->kind) || cause_is_work(cause);
}

/* Of the waits on the way, the first says most: the rest vary from frame to frame. */
static bool same_threads(const struct group *a, const struct group *b) {
    if (a->cause.kind == KIND_GPU && b->cause.kind == KIND_GPU)
        return true;
    bool has_waits = a->site.via_count > a->site.via_first;
    if (has_waits != (b->site.via_count > b->site.via_first) ||
        !same_role(&a->site.thread_group, &b->site.thread_group, has_place(&a->cause) && a->cause.stack))
        return false;
    const struct via_step *first = a->cause.via + a->site.via_first;
    const struct via_step *second = b->cause.via + b->site.via_first;
    return !has_waits || (same_role(&first->thread_group, &second->thread_group, false) &&
                          first->wait == second->wait && first->state == second->state);
}

static bool same_circumstances(const struct cause *a, const struct cause *b) {
    if (a->made_drops != b->made_drops)
        return false;
    /* Two different delays behind one call to another process are two causes. */
    if (a->peer.kind != b->peer.kind && a->peer.kind != KIND_UNKNOWN && b->peer.kind != KIND_UNKNOWN)
        return false;
    return a->state == b->state && cause_is_extra_gpu_work(a) == cause_is_extra_gpu_work(b) &&
           a->gpu_rival.name == b->gpu_rival.name && !a->evicted_bytes == !b->evicted_bytes &&
           a->missing == b->missing && a->frame_cap == b->frame_cap && a->woke_late == b->woke_late &&
           a->called_late == b->called_late && a->after_fork == b->after_fork && (a->slowdown > 0) == (b->slowdown > 0);
}

static bool same_kind(const struct cause *a, const struct cause *b) {
    if (a->extra_work_ns || b->extra_work_ns)
        return cause_is_work(a) && cause_is_work(b);
    return a->kind == b->kind && (!stack_matters(a->kind) || a->wait == b->wait);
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

/* An interpreter's loop, or a function that walks a tree of objects, leads to unrelated jobs. */
static bool is_dispatcher(const struct stack *frame) {
    for (const struct stack *outer = frame->caller; outer; outer = outer->caller)
        if (function_key(outer->location) == function_key(frame->location))
            return outer != frame->caller;
    return false;
}

/* A wait's stack is exact. Samples of work scatter over the callees of whatever was slow, so two stacks are one cause
 * if the one leads on to the other through a function that on-time frames have no time in. A thread's
 * outermost function does not count, since all that the thread does is inside it. */
static bool same_place(const struct group *first, const struct group *second) {
    const struct cause *a = &first->cause;
    const struct cause *b = &second->cause;
    if (!has_place(a) || (!a->stack && !b->stack))
        return true;
    uint32_t shared = shared_depth(a->stack, b->stack);
    /* A vague cause may have been any callee, so it must not be added to one, or cut its stack. */
    if (a->vague || b->vague)
        return a->vague && b->vague &&
               (stack_goes_through(a->stack, b->stack) || stack_goes_through(b->stack, a->stack));
    if (!a->several_count != !b->several_count && !is_unusual_at(a, shared))
        return false;
    uint32_t depth_a = depth_in_program(first->site.stack);
    uint32_t depth_b = depth_in_program(second->site.stack);
    if (!shared || (shared < depth_a && shared < depth_b))
        return false;
    if (shared >= depth_a && shared >= depth_b)
        return true;
    const struct stack *last_shared = stack_at_depth(a->stack, shared);
    uint32_t callees = (depth_a > depth_b ? depth_a : depth_b) - shared;
    if (!depth_in_program(last_shared->caller) ||
        (last_shared->location->flags & LOCATION_UNNAMED ? callees > MOST_NAMELESS_CALLEES
                                                         : is_dispatcher(last_shared)))
        return false;
    return cause_is_work(a) && is_unusual_at(a, shared) && is_unusual_at(b, shared);
}

/* The frame of the program that called a library, if the cause is that call's work or I/O; otherwise null. */
static const struct stack *calling_frame(const struct cause *cause) {
    const struct stack *frame = cause->stack;
    while (frame && location_is_third_party(frame->location))
        frame = frame->caller;
    return frame != cause->stack && (cause_is_work(cause) || cause->kind == KIND_IO) ? frame : NULL;
}

/* A read is work when the file is cached and a wait when it is not, and one cause either way. */
static bool same_call(const struct cause *a, const struct cause *b) {
    return a->kind != b->kind && !a->vague && !b->vague && calling_frame(a) && calling_frame(a) == calling_frame(b);
}

static const struct stack *next_script_function(const struct stack *stack, const struct stack *last) {
    while (stack && (!location_is_in_script(stack->location) ||
                     (last && function_key(stack->location) == function_key(last->location))))
        stack = stack->caller;
    return stack;
}

/* Any allocation may start a collection, at any depth of a recursion. So only the functions that a row shows count. */
static bool same_pause(const struct cause *a, const struct cause *b) {
    enum { SHOWN_FUNCTIONS = 3 };
    const struct stack *first = next_script_function(a->stack, NULL), *second = next_script_function(b->stack, NULL);
    if (a->kind != KIND_PAUSE || b->kind != KIND_PAUSE || a->text != b->text || !first || !second ||
        first->location->line != second->location->line)
        return false;
    for (int count = 0; count < SHOWN_FUNCTIONS && first && second; count++) {
        if (function_key(first->location) != function_key(second->location))
            return false;
        first = next_script_function(first, first);
        second = next_script_function(second, second);
    }
    return true;
}

/* A group in which several contenders led by turns must not be told as the doing of one. */
static bool mixes_crowd_with_one(const struct group *a, const struct group *b) {
    return a->had_several_leaders && !(b->cause.outsider.flags & OUTSIDER_AMONG_OTHERS);
}

static bool is_broad(const struct group *group) {
    return group->site.activity && group->site.activity->traits & TRAIT_IS_BROAD;
}

/* Whether the samples of `outer` stop short, in the same code, of the activity that `inner` shows. */
static bool stops_short_of(const struct group *outer, const struct group *inner) {
    return is_broad(outer) && outer->cause.stack && outer->cause.unusual & 1 &&
           shared_depth(outer->cause.stack, inner->cause.stack) == outer->cause.stack->depth;
}

static bool belong_together(const struct group *a, const struct group *b) {
    if (!a->site.injected != !b->site.injected || !a->site.activity != !b->site.activity ||
        outsiders_differ(&a->cause, &b->cause) || mixes_crowd_with_one(a, b))
        return false;
    if (a->site.activity)
        return same_call_site(&a->site, &b->site) &&
               (a->site.activity == b->site.activity || stops_short_of(a, b) || stops_short_of(b, a));
    return same_call(&a->cause, &b->cause) || same_pause(&a->cause, &b->cause) ||
           (same_kind(&a->cause, &b->cause) && same_place(a, b));
}

static void cut_stack(struct cause *cause, uint32_t depth) {
    uint32_t dropped = cause->stack ? cause->stack->depth - depth : 0;
    cause->unusual = dropped < 64 ? cause->unusual >> dropped : 0;
    cause->stack = stack_at_depth(cause->stack, depth);
    cause->several_count = dropped ? 0 : cause->several_count;
}

/* As much as is true of both. One that knows nothing of what the process did contradicts nothing. */
static struct peer common_peer(const struct peer *a, const struct peer *b) {
    if (a->process != b->process)
        return (struct peer){0};
    if (a->kind == KIND_UNKNOWN || b->kind == KIND_UNKNOWN)
        return a->kind == KIND_UNKNOWN ? *b : *a;
    if (a->kind != b->kind || !same_role(&a->thread_group, &b->thread_group, false))
        return (struct peer){.process = a->process};
    struct peer common = *a;
    common.stack = stack_at_depth(a->stack, shared_depth(a->stack, b->stack));
    common.text = a->text == b->text ? a->text : NULL;
    return common;
}

static void count_frame(struct group *group, uint64_t frame_number, int64_t lost_ns) {
    if (!group->frames || frame_number != group->last_frame) {
        group->frames++;
        group->last_frame = frame_number;
        group->last_frame_lost_ns = 0;
    }
    group->last_frame_lost_ns = min_ns(group->last_frame_lost_ns + lost_ns, TIME_MAX);
    group->lost_ns = min_ns(group->lost_ns + lost_ns, TIME_MAX);
    if (group->frames == 1 || group->last_frame_lost_ns > group->worst_ns) {
        group->worst_ns = group->last_frame_lost_ns;
        group->worst_frame = frame_number;
    }
}

/* Whether the new cause describes the group better than the group's present one. */
static bool is_better_example(const struct group *group, const struct group *added) {
    if (is_broad(group) != is_broad(added))
        return is_broad(group);
    if (added->cause.kind != group->cause.kind)
        return group->kind_lost_ns[added->cause.kind] > group->kind_lost_ns[group->cause.kind];
    return added->cause_lost_ns > group->cause_lost_ns;
}

/* `example` is the cause that will describe the group. A hitch in which the thread had its CPU says nothing against who
 * took the CPU in the others. */
static struct outsider merged_outsider(const struct cause *example, const struct cause *other) {
    if (example->kind == KIND_PREEMPTED && other->kind != KIND_PREEMPTED)
        return example->outsider;
    return common_outsider(&example->outsider, &other->outsider);
}

/* Leaves in the group's cause as much as is true of the added one too. */
static void merge(struct group *group, const struct group *added) {
    const struct cause *cause = &added->cause;
    bool keeps_stack = group->site.activity && belong_together(group, added);
    uint32_t depth = shared_depth(group->cause.stack, cause->stack);
    struct peer peer = common_peer(&group->cause.peer, &cause->peer);
    struct outsider outsider =
        is_better_example(group, added) ? merged_outsider(cause, &group->cause) : merged_outsider(&group->cause, cause);
    bool on_gpu = group->cause.on_gpu && cause->on_gpu;
    bool both_count_trips = group->cause.round_trips && cause->round_trips;
    uint32_t round_trips = (uint32_t)(both_count_trips ? min_ns : max_ns)(group->cause.round_trips, cause->round_trips);
    bool some_lack_trips = group->cause.some_lack_trips || !both_count_trips;
    bool same_op = group->cause.op == cause->op;
    bool texts_differ = group->cause.kind == cause->kind && group->cause.text != cause->text;
    /* A name that one hitch showed by itself does not rest on a pool. */
    uint32_t pooled_hitches = group->cause.pooled_hitches && cause->pooled_hitches
                                  ? (uint32_t)max_ns(group->cause.pooled_hitches, cause->pooled_hitches)
                                  : 0;
    uint8_t zones = 0;
    while (zones < group->cause.zone_count && zones < cause->zone_count &&
           group->cause.zones[zones] == cause->zones[zones])
        zones++;
    group->is_pool |= group->site.thread_group.name != added->site.thread_group.name;
    /* An overlay's stack that is cut to the program's frames would blame the program. */
    keeps_stack |= group->site.injected && added->site.injected;
    /* Stacks that differ further out would be cut to the wrong end. */
    keeps_stack |= same_pause(&group->cause, cause);
    group->had_several_leaders |=
        outsider.flags & OUTSIDER_AMONG_OTHERS && group->cause.outsider.name != cause->outsider.name;
    if (is_better_example(group, added)) {
        group->cause = *cause;
        group->cause_lost_ns = added->cause_lost_ns;
    }
    if (!keeps_stack)
        cut_stack(&group->cause, depth);
    group->cause.zone_count = zones;
    group->cause.text = texts_differ ? NULL : group->cause.text;
    group->cause.peer = peer;
    group->cause.outsider =
        outsider_is_peer(&outsider) && kind_is_active(group->cause.kind) ? (struct outsider){0} : outsider;
    group->cause.on_gpu = on_gpu;
    group->cause.round_trips = group->cause.kind == KIND_IO ? round_trips : 0;
    group->cause.some_lack_trips = some_lack_trips;
    group->cause.pooled_hitches = pooled_hitches;
    group->cause.op = same_op ? cause->op : NULL;
    struct call_site before = group->site;
    group->site = call_site_of(&group->cause);
    call_site_keep_shared(&group->site, &before);
    call_site_keep_shared(&group->site, &added->site);
}

/* Returns null if the cause needs a group of its own. */
static struct group *group_for(const group_array *groups, const struct group *added) {
    struct group *alike = NULL;
    ARRAY_EACH (group, *groups) {
        if (!same_circumstances(&group->cause, &added->cause) || !same_threads(group, added))
            continue;
        if (belong_together(group, added))
            return group;
        if (same_kind(&group->cause, &added->cause) && (!alike || group->lost_ns < alike->lost_ns))
            alike = group;
    }
    return groups->count >= MAX_GROUPS ? alike : NULL;
}

uint32_t groups_add(group_array *groups, const struct cause *cause, uint64_t frame_number, int64_t lost_ns) {
    struct group added = {*cause, .id = (uint32_t)groups->count + 1, .site = call_site_of(cause),
                          .cause_lost_ns = lost_ns};
    struct group *group = group_for(groups, &added);
    if (!group && groups->count >= 2 * MAX_GROUPS)
        return 0;
    if (!group) {
        ARRAY_PUSH(*groups, added);
        group = &ARRAY_LAST(*groups);
    }
    group->kind_lost_ns[cause->kind] = min_ns(group->kind_lost_ns[cause->kind] + lost_ns, TIME_MAX);
    if (group->frames)
        merge(group, &added);
    count_frame(group, frame_number, lost_ns);
    return group->id;
}

void groups_add_followers(group_array *groups, uint32_t id, uint64_t count) {
    if (id)
        groups->items[id - 1].frames += count;
}

static int by_time_lost(const void *a, const void *b) {
    const struct group *first = a;
    const struct group *second = b;
    int order = COMPARE(second->lost_ns - second->loading.lost_ns, first->lost_ns - first->loading.lost_ns);
    if (order)
        return order;
    return first->lost_ns != second->lost_ns ? COMPARE(second->lost_ns, first->lost_ns)
                                             : COMPARE(first->worst_frame, second->worst_frame);
}

void groups_sort(group_array *groups) {
    ARRAY_SORT(*groups, by_time_lost);
}
