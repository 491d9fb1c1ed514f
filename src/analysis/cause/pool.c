/* Goal: at 250 samples a second, an excess of 2 ms is half a sample. Over a hundred hitches it is fifty.
 *
 * Method: a matched case-control comparison. Hitches with one kind of time, one thread role and one way of waiting form
 * a pool. Each brings the on-time frames just before it as its controls, so a change of scene affects both sides alike.
 * pool_statistics.c tests each function. Then each hitch goes on down the call tree from where its own samples ended,
 * through the functions that passed.
 *
 *                 mean in 170 hitches   in their controls
 *     think             4.1 ms               4.0
 *     physics           9.7                  7.2       <- 15 standard errors apart
 *     render            3.9                  4.0
 */
#include "analysis/cause/pool.h"

#include <math.h>

#include "analysis/cause/pool_statistics.h"
#include "analysis/cause/slowdown.h"
#include "base/units.h"

enum { MAX_STACKS = 64, MAX_PROVEN = 4096 };

struct member {
    struct pooled_hitch hitch;
    uint64_t role;
    weighted_stack_array stacks;
};

struct pool {
    uint64_t key;
    struct pool_statistics statistics;
    ARRAY(struct member) members;
};

/* ---- Gathering ---- */

static struct pool *pool_for(struct pools *pools, const struct candidate *candidate) {
    const struct cause *cause = &candidate->cause;
    uint64_t way = hash_mix(candidate->usual.scope, cause->via_count ? cause->via[0].wait : JD_WAIT_NONE);
    uint64_t key = hash_mix(hash_mix(candidate->kind, candidate->culprit.role), way);
    ARRAY_EACH (pool, pools->all)
        if (pool->key == key)
            return pool;
    ARRAY_PUSH(pools->all, (struct pool){key, .statistics.kind = candidate->kind});
    return &ARRAY_LAST(pools->all);
}

static void note_proven(struct pools *pools, const struct candidate *candidate) {
    uint64_t unusual = candidate->cause.vague ? 0 : candidate->culprit.unusual;
    for (const struct stack *frame = candidate->culprit.stack; frame && unusual; frame = frame->caller, unusual >>= 1)
        if (unusual & 1 && pools->proven.count < MAX_PROVEN)
            map_put(&pools->proven, cost_key(candidate->kind, function_key(frame->location)), 1);
}

/* Such overruns hold one sample or none. Those that hold one must be in the pool too, since they name the others. */
static bool is_short_overrun(const struct candidate *candidate) {
    const struct cause *cause = &candidate->cause;
    return cause->in_cycle && cause->kind == KIND_CPU &&
           cause->excess_ns < baseline_sample_period_ns(candidate->usual.baseline) / 4 * 5;
}

bool pools_add(struct pools *pools, const struct candidate *candidate, const struct frame_evidence *frame,
               struct pooled_hitch hitch) {
    if (!(candidate->culprit.can_refine || is_short_overrun(candidate)) || candidate->stacks.count > MAX_STACKS ||
        !candidate->usual.baseline->scene_frames) {
        note_proven(pools, candidate);
        return false;
    }
    struct pool *pool = pool_for(pools, candidate);
    struct member member = {hitch, .role = candidate->culprit.role};
    ARRAY_EACH (stack, candidate->stacks)
        if (stack->kind == candidate->kind)
            ARRAY_PUSH(member.stacks, *stack);
    pool_statistics_add(&pool->statistics, &member.stacks, &candidate->usual, frame->start_ns, hitch.cause.excess_ns);
    ARRAY_PUSH(pool->members, member);
    pools->latest = (size_t)(pool - pools->all.items);
    pools->hitches++;
    return true;
}

void pools_add_follower(struct pools *pools) {
    ARRAY_LAST(pools->all.items[pools->latest].members).hitch.followers++;
}

void pools_clear(struct pools *pools) {
    ARRAY_EACH (pool, pools->all) {
        ARRAY_EACH (member, pool->members)
            ARRAY_FREE(member->stacks);
        ARRAY_FREE(pool->members);
        pool_statistics_free(&pool->statistics);
    }
    ARRAY_FREE(pools->all);
    pools->hitches = 0;
}

void pools_free(struct pools *pools) {
    pools_clear(pools);
    map_free(&pools->proven);
}

/* ---- Resolving ---- */

/* A call of a function that grew beyond chance. */
struct grown_call {
    const struct stack *frame;
    struct growth growth;
};

struct resolver {
    const struct pool *pool;
    const struct map *proven;
    struct pool_test test;
    ARRAY(struct grown_call) calls; /* most excess first */
    float slowdown;                 /* if not 0, all the callees of `loop` grew by that factor */
    const struct stack *loop;
};

static bool is_same_call(const struct stack *a, const struct stack *b) {
    return a && b ? a->depth == b->depth && stack_goes_through(a, b) : a == b;
}

static int by_excess(const void *a, const void *b) {
    const struct grown_call *first = a;
    const struct grown_call *second = b;
    int order = COMPARE(second->growth.excess_ns, first->growth.excess_ns);
    return order ? order : strcmp(first->frame->location->function, second->frame->location->function);
}

/* Returns a key for the chain of functions down to `frame`. */
static uint64_t add_grown_calls(struct resolver *resolver, struct map *seen, const struct stack *frame) {
    if (!frame)
        return 0;
    uint64_t key = hash_mix(add_grown_calls(resolver, seen, frame->caller), function_key(frame->location));
    if (!map_get(seen, key)) {
        map_put(seen, key, 1);
        struct growth growth = test_function(&resolver->test, frame->location);
        if (growth.is_significant)
            ARRAY_PUSH(resolver->calls, (struct grown_call){frame, growth});
    }
    return key;
}

static bool has_sample_in(const struct member *member, const struct stack *frame) {
    ARRAY_EACH (stack, member->stacks)
        if (stack->role == member->role && stack_goes_through(stack->stack, frame))
            return true;
    return false;
}

/* Whether the hitch has a sample in another callee that on-time frames lack. That one may be its true cause. */
static bool has_other_rare_callee(const struct resolver *resolver, const struct member *member,
                                  const struct stack *call) {
    ARRAY_EACH (stack, member->stacks) {
        const struct stack *callee = stack_at_depth(stack->stack, call->depth);
        if (callee && is_same_call(callee->caller, call->caller) && !is_same_call(callee, call) &&
            test_function(&resolver->test, callee->location).is_new)
            return true;
    }
    return false;
}

/* Whether what is true of the pool as a whole can be true of this hitch. */
static bool fits(const struct resolver *resolver, const struct member *member, const struct grown_call *call) {
    double excess_ns = (double)member->hitch.cause.excess_ns;
    double usual_excess_ns = resolver->test.mean_excess_ns;
    bool could_be_missed = call->growth.presence < 0.9;
    return excess_ns > usual_excess_ns / 4 && excess_ns < usual_excess_ns * 3 &&
           (has_sample_in(member, call->frame) || (could_be_missed && call->growth.is_short)) &&
           !has_other_rare_callee(resolver, member, call->frame);
}

/* A function that comes only in some hitches explains those in which it was sampled, if it is long enough. */
static const struct grown_call *own_rare_callee(const struct resolver *resolver, const struct member *member,
                                                const struct stack *caller) {
    ARRAY_EACH (call, resolver->calls)
        if (is_same_call(call->frame->caller, caller) && call->growth.is_new && has_sample_in(member, call->frame) &&
            call->growth.ns_if_present * 2 >= (double)member->hitch.cause.excess_ns)
            return call;
    return NULL;
}

/* Returns the callee of `cause->stack` that holds most of `excess_ns` in the whole pool. If several share it, lists
 * them in the cause instead. */
static const struct grown_call *main_callee(const struct resolver *resolver, const struct member *member,
                                            struct cause *cause, double excess_ns) {
    const struct grown_call *largest[MAX_SEVERAL];
    uint8_t count = 0;
    double explained_ns = 0;
    ARRAY_EACH (call, resolver->calls) {
        if (!is_same_call(call->frame->caller, cause->stack))
            continue;
        /* A long function that this hitch has no sample in is the cause of other hitches. */
        if (call->growth.is_new && !call->growth.is_short && !has_sample_in(member, call->frame)) {
            excess_ns -= call->growth.excess_ns;
            continue;
        }
        explained_ns += call->growth.excess_ns;
        if (count < MAX_SEVERAL && (!count || call->growth.excess_ns >= largest[0]->growth.excess_ns / 3))
            largest[count++] = call;
    }
    if (!count || explained_ns < excess_ns / 2)
        return NULL;
    bool stands_out = count == 1 || largest[1]->growth.excess_ns < 0.6 * largest[0]->growth.excess_ns;
    if (stands_out && largest[0]->growth.excess_ns >= excess_ns * 0.4)
        return fits(resolver, member, largest[0]) ? largest[0] : NULL;
    if (count > 1 && !(cause->unusual & 1)) {
        for (cause->several_count = 0; cause->several_count < count; cause->several_count++)
            cause->several[cause->several_count] = largest[cause->several_count]->frame;
        cause->vague = false;
        cause->pooled_hitches = (uint32_t)resolver->pool->members.count;
    }
    return NULL;
}

static void go_into(struct cause *cause, const struct stack *callee, bool is_new, size_t pooled_hitches) {
    cause->stack = callee;
    cause->unusual = cause->unusual << 1 | is_new;
    cause->vague = false;
    cause->several_count = 0;
    cause->pooled_hitches = (uint32_t)pooled_hitches;
}

/* A hitch of a sample or two takes the name that larger hitches have proven, if its own sample is in that function. */
static bool name_as_proven(const struct resolver *resolver, const struct member *member, struct cause *cause) {
    if ((double)cause->excess_ns > 3 * resolver->test.sample_period_ns)
        return false;
    ARRAY_EACH (stack, member->stacks) {
        if (stack->role != member->role || !stack_goes_through(stack->stack, cause->stack))
            continue;
        uint32_t depth = cause->stack ? cause->stack->depth : 0;
        for (const struct stack *frame = stack->stack; frame && frame->depth > depth; frame = frame->caller) {
            if (!map_get(resolver->proven, cost_key(stack->kind, function_key(frame->location))) ||
                !test_function(&resolver->test, frame->location).is_new)
                continue;
            while (depth++ < frame->depth) {
                const struct stack *callee = stack_at_depth(frame, depth);
                go_into(cause, callee, test_function(&resolver->test, callee->location).is_new, 0);
            }
            return true;
        }
    }
    return false;
}

/* Goes down to the first function that shares its time among several callees. */
static void find_slowdown(struct resolver *resolver) {
    double usual_ns = resolver->test.usual_ns;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        ARRAY_EACH (call, resolver->calls) {
            if (is_same_call(call->frame->caller, resolver->loop) && call->growth.usual_ns >= 0.9 * usual_ns) {
                resolver->loop = call->frame;
                has_moved = true;
            }
        }
    }
    struct slowdown_test test = {usual_ns, usual_ns + resolver->test.mean_excess_ns,
                                 .noise_ns = resolver->test.sample_period_ns / sqrt(resolver->test.hitches)};
    ARRAY_EACH (call, resolver->calls)
        if (is_same_call(call->frame->caller, resolver->loop))
            slowdown_add(&test, call->growth.usual_ns, call->growth.usual_ns + call->growth.excess_ns);
    resolver->slowdown = slowdown_factor(&test);
}

static struct cause resolve(const struct resolver *resolver, const struct member *member) {
    struct cause cause = member->hitch.cause;
    if (cause.slowdown > 0 || name_as_proven(resolver, member, &cause))
        return cause;
    double excess_ns = resolver->test.mean_excess_ns;
    if (resolver->slowdown > 0 && cause.kind == KIND_CPU && (double)cause.excess_ns < 3 * excess_ns) {
        cause.unusual = 0;
        go_into(&cause, resolver->loop, false, resolver->pool->members.count);
        cause.slowdown = resolver->slowdown;
        return cause;
    }
    for (bool is_inside_new = false;;) {
        const struct grown_call *call = is_inside_new ? NULL : own_rare_callee(resolver, member, cause.stack);
        call = call ? call : main_callee(resolver, member, &cause, excess_ns);
        if (!call)
            return cause;
        go_into(&cause, call->frame, call->growth.is_new, resolver->pool->members.count);
        excess_ns = call->growth.excess_ns;
        is_inside_new |= call->growth.is_new && call->growth.presence < 0.9;
    }
}

void pools_resolve(const struct pools *pools, pooled_callback *on_hitch, void *context) {
    ARRAY_EACH (pool, pools->all) {
        struct resolver resolver = {pool, &pools->proven, .test = pool_test_of(&pool->statistics)};
        struct map seen = {0};
        ARRAY_EACH (member, pool->members)
            ARRAY_EACH (stack, member->stacks)
                if (stack->role == member->role)
                    add_grown_calls(&resolver, &seen, stack->stack);
        ARRAY_SORT(resolver.calls, by_excess);
        find_slowdown(&resolver);
        ARRAY_EACH (member, pool->members) {
            struct pooled_hitch hitch = member->hitch;
            hitch.cause = resolve(&resolver, member);
            on_hitch(context, &hitch);
        }
        map_free(&seen);
        ARRAY_FREE(resolver.calls);
    }
}
