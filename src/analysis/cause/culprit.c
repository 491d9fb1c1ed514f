/* Goal: name the function that grew, and never one that only happened to get an extra sample.
 *
 * Method: a differential call tree. Each node's excess is its function's time beyond the usual, but no more than its
 * callees' excess and its own time add up to. The search starts at the node with the most excess that is beyond chance,
 * and goes on into a callee for as long as one holds most of that.
 *
 *                      this frame   usual   excess
 *     main                 36 ms     12       24
 *       render              8         8        0
 *       update             28         4       24
 *         physics           8         4        4     one sample more: within chance
 *         autosave         20         0       20     <- the culprit
 */
#include "analysis/cause/culprit.h"

#include <math.h>

#include "analysis/cause/slowdown.h"
#include "base/units.h"

/* One sample more than usual can be had by where the samples fall alone, but not one and a half. */
static const double LEAST_SAMPLES = 1.5;
/* A function that comes in many short calls, or whose cost varies anyway, must stand out from its own spread too. */
static const double LEAST_DEVIATIONS = 3;

enum { NO_NODE = -1, FEW_FRAMES = 8 };

struct node {
    int32_t parent;
    uint64_t role;
    const struct stack *frame; /* of the heaviest stack through it; null in a root, which stands for a role */
    int64_t heaviest_ns;
    int64_t ns, self_ns, sampled_ns; /* the last is the part of `ns` whose stacks are CPU samples */
    int64_t usual_ns, callees_excess_ns, excess_ns;
    bool is_significant, has_callees;
};

struct tree {
    uint64_t kind;
    const struct usual *usual;
    ARRAY(struct node) nodes; /* each after its parent */
    struct map costs;
    struct map sample_costs; /* the same by counting samples */
};

const struct stack *stack_at_depth(const struct stack *stack, uint32_t depth) {
    while (stack && stack->depth > depth)
        stack = stack->caller;
    return stack && stack->depth == depth ? stack : NULL;
}

bool stack_goes_through(const struct stack *stack, const struct stack *outer) {
    for (stack = outer ? stack_at_depth(stack, outer->depth) : NULL; stack && outer; outer = outer->caller) {
        if (function_key(stack->location) != function_key(outer->location))
            return false;
        stack = stack->caller;
    }
    return !outer;
}

/* Returns the index of the node for `frame`. */
static int32_t add_frames(struct tree *tree, struct map *places, const struct weighted_stack *stack,
                          const struct stack *frame) {
    int32_t parent = frame ? add_frames(tree, places, stack, frame->caller) : NO_NODE;
    uint64_t key = hash_mix((uint64_t)parent, frame ? function_key(frame->location) : stack->role);
    if (!map_get(places, key)) {
        ARRAY_PUSH(tree->nodes, (struct node){parent, stack->role, .frame = frame});
        map_put(places, key, tree->nodes.count);
    }
    int32_t index = (int32_t)map_get(places, key) - 1;
    struct node *node = &tree->nodes.items[index];
    node->ns += stack->ns; // NOLINT(clang-analyzer-core.NullDereference): the node has been added
    node->sampled_ns += stack->is_sampled ? stack->ns : 0;
    node->self_ns += frame == stack->stack ? stack->ns : 0;
    node->has_callees |= frame != stack->stack;
    if (stack->ns > node->heaviest_ns) {
        node->heaviest_ns = stack->ns;
        node->frame = frame;
    }
    return index;
}

static uint64_t key_of(const struct node *node) {
    return node->frame ? function_key(node->frame->location) : node->role;
}

/* `node` must not be a root. */
static const struct node *caller_of(const struct tree *tree, const struct node *node) {
    return &tree->nodes.items[node->parent];
}

static bool is_sampled(const struct node *node) {
    return node->sampled_ns * 2 > node->ns;
}

static bool is_beyond_chance(const struct tree *tree, const struct node *node, struct cost_estimate usual) {
    if (!is_sampled(node))
        return node->excess_ns > 0;
    const struct baseline *baseline = tree->usual->baseline;
    double period_ns = (double)baseline_sample_period_ns(baseline);
    double variance = usual.variance + (baseline->scene_frames < FEW_FRAMES ? usual.mean_ns * period_ns / 2 : 0);
    return (double)cost_ns(&tree->sample_costs, tree->kind, key_of(node)) - usual.mean_ns >=
               LEAST_SAMPLES * period_ns &&
           (double)node->excess_ns >= LEAST_DEVIATIONS * sqrt(variance);
}

static void find_excesses(struct tree *tree) {
    for (size_t index = tree->nodes.count; index--;) {
        struct node *node = &tree->nodes.items[index];
        struct cost_estimate usual = {.mean_ns = (double)usual_ns(tree->usual, tree->kind, key_of(node))};
        if (node->frame)
            usual = usual_function_cost(tree->usual, tree->kind, key_of(node));
        node->usual_ns = (int64_t)usual.mean_ns;
        node->excess_ns = clamp_ns(cost_ns(&tree->costs, tree->kind, key_of(node)) - node->usual_ns, 0,
                                   node->callees_excess_ns + node->self_ns);
        node->is_significant = node->frame && is_beyond_chance(tree, node, usual);
        if (node->parent != NO_NODE)
            tree->nodes.items[node->parent].callees_excess_ns += node->excess_ns;
    }
}

/* Frames that do next to no work leave no samples, but their waits show which functions are always there. */
static bool is_unusual(const struct tree *tree, const struct node *node) {
    int64_t elsewhere_ns = usual_ns(tree->usual, ANY_KIND, key_of(node)) - node->usual_ns;
    return node->frame && node->usual_ns < cost_ns(&tree->costs, tree->kind, key_of(node)) / 50 &&
           elsewhere_ns < MILLISECOND;
}

/* Whether on-time frames spend all their time in it, as in main and the frame loop: its name says nothing. */
static bool is_always_there(const struct tree *tree, const struct node *node) {
    /* A thread that is never on the path has no waits among its costs. */
    uint64_t kind = usual_ns(tree->usual, ANY_KIND, node->role) ? ANY_KIND : tree->kind;
    int64_t role_ns = usual_ns(tree->usual, kind, node->role);
    return !node->frame || node->frame->depth == 1 ||
           (role_ns && usual_function_cost(tree->usual, kind, key_of(node)).mean_ns >= 0.97 * (double)role_ns);
}

/* Whether the thread never leaves this callee, in this frame or in the usual one. It then needs no test. */
static bool is_only_callee(const struct tree *tree, const struct node *caller, const struct node *callee) {
    return callee->ns >= (caller->ns - (caller->frame ? 0 : caller->self_ns)) / 100 * 97 &&
           is_always_there(tree, callee);
}

/* A part that would make the frame late by itself is a cause, also beside larger ones. */
static bool holds_enough(int64_t part_ns, int64_t whole_ns, int64_t slack_ns) {
    return part_ns >= whole_ns / 5 * 2 || (part_ns >= slack_ns && part_ns >= whole_ns / 5);
}

/* A helper such as memcpy has one excess, whichever node it is in. Returns its node under the caller that grew. */
static const struct node *under_grown_caller(const struct tree *tree, const struct node *function) {
    const struct node *best = function;
    ARRAY_EACH (node, tree->nodes)
        if (node->frame && key_of(node) == key_of(function) &&
            min_ns(node->excess_ns, caller_of(tree, node)->excess_ns) >
                min_ns(best->excess_ns, caller_of(tree, best)->excess_ns))
            best = node;
    return best;
}

/* A helper that all of the frame's functions call grows whenever any of them does. That says nothing of which one did,
 * unless the caller's own growth is beyond chance too. */
static bool is_placed(const struct tree *tree, const struct node *node) {
    if (!node->is_significant)
        return false;
    const struct node *caller = caller_of(tree, node);
    bool has_one_caller = cost_ns(&tree->costs, tree->kind, key_of(node)) == node->ns;
    return has_one_caller || !is_sampled(node) || is_unusual(tree, node) || is_always_there(tree, caller) ||
           is_placed(tree, caller);
}

static const struct node *first_node(const struct tree *tree, int64_t excess_ns, int64_t slack_ns) {
    const struct node *best = NULL;
    const struct node *best_root = tree->nodes.items;
    ARRAY_EACH (node, tree->nodes) {
        if (node->is_significant && (!best || node->excess_ns > best->excess_ns) &&
            is_placed(tree, under_grown_caller(tree, node)))
            best = node;
        if (node->parent == NO_NODE && node->excess_ns > best_root->excess_ns)
            best_root = node;
    }
    return best && holds_enough(best->excess_ns, excess_ns, slack_ns) ? under_grown_caller(tree, best) : best_root;
}

/* The callee beyond chance with the most excess, among those after `after` in that order; or null. */
static const struct node *next_callee(const struct tree *tree, const struct node *caller, const struct node *after) {
    const struct node *best = NULL;
    ARRAY_EACH (node, tree->nodes) {
        if (node->parent != caller - tree->nodes.items || !(node->is_significant || is_only_callee(tree, caller, node)))
            continue;
        bool is_next =
            !after || node->excess_ns < after->excess_ns || (node->excess_ns == after->excess_ns && node > after);
        if (is_next && (!best || node->excess_ns > best->excess_ns))
            best = node;
    }
    return best;
}

static const struct node *descend(const struct tree *tree, const struct node *node, int64_t slack_ns) {
    for (const struct node *callee; (callee = next_callee(tree, node, NULL)); node = callee) {
        /* The frame loop's callees are separate causes. An ordinary function that grew is one, unless a callee has most
         * of it. In new work, the largest callee is what tells its activity. */
        bool is_new_work = is_unusual(tree, node) || is_unusual(tree, callee);
        bool goes_on = is_always_there(tree, node) ? holds_enough(callee->excess_ns, node->excess_ns, slack_ns)
                       : is_new_work               ? holds_enough(callee->excess_ns, node->excess_ns, TIME_MAX)
                                                   : callee->excess_ns >= node->excess_ns / 5 * 3;
        if (!goes_on && !is_only_callee(tree, node, callee))
            break;
    }
    return node;
}

static struct culprit describe(const struct tree *tree, const struct node *node) {
    struct culprit culprit = {node->role, node->frame, .excess_ns = node->excess_ns};
    uint32_t bit = 0;
    for (const struct node *outer = node; outer->frame && bit < 64; outer = caller_of(tree, outer))
        culprit.unusual |= (uint64_t)is_unusual(tree, outer) << bit++;
    bool is_final = node->is_significant && (!node->has_callees || culprit.unusual & 1);
    if (is_final)
        return culprit;
    culprit.can_refine = is_sampled(node);
    culprit.vague =
        is_sampled(node) && (!node->is_significant || (node->self_ns * 2 < node->ns && is_always_there(tree, node)));
    int64_t listed_ns = 0;
    for (const struct node *callee = NULL;
         culprit.several_count < MAX_SEVERAL && (callee = next_callee(tree, node, callee));) {
        culprit.several[culprit.several_count++] = callee->frame;
        listed_ns += callee->excess_ns;
    }
    if (culprit.several_count < 2 || listed_ns * 2 < node->excess_ns || !is_always_there(tree, node))
        culprit.several_count = 0;
    culprit.vague &= !culprit.several_count;
    return culprit;
}

/* Its slowdown is 0 unless this one frame has enough samples to show it. */
static struct culprit find_slowdown(const struct tree *tree, int64_t excess_ns) {
    const struct node *loop = tree->nodes.items;
    ARRAY_EACH (node, tree->nodes)
        if (node->parent == NO_NODE ? node->excess_ns > loop->excess_ns
                                    : caller_of(tree, node) == loop && is_only_callee(tree, loop, node))
            loop = node;
    struct slowdown_test test = {(double)loop->usual_ns, (double)loop->ns,
                                 .noise_ns = (double)baseline_sample_period_ns(tree->usual->baseline)};
    ARRAY_EACH (node, tree->nodes)
        if (node->parent == loop - tree->nodes.items)
            slowdown_add(&test, (double)node->usual_ns, (double)node->ns);
    bool applies = tree->kind == step_kind_key(&(struct step){.kind = KIND_CPU}) && tree->usual->frames == 1 &&
                   loop->excess_ns > excess_ns / 2;
    return (struct culprit){loop->role, loop->frame, loop->excess_ns, .fits_slowdown = applies && !test.is_refuted,
                            .slowdown = applies ? slowdown_factor(&test) : 0};
}

struct culprit find_culprit(const weighted_stack_array *stacks, uint64_t kind, const struct usual *usual,
                            int64_t excess_ns, int64_t slack_ns) {
    struct tree tree = {kind, .usual = usual};
    struct map places = {0};
    ARRAY_EACH (stack, *stacks) {
        if (stack->kind != kind)
            continue;
        add_frames(&tree, &places, stack, stack->stack);
        costs_add_stack(&tree.costs, kind, stack, stack->ns);
        costs_add_stack(&tree.sample_costs, kind, stack, stack->is_sampled ? stack->sample_ns : stack->ns);
    }
    struct culprit culprit = {0};
    if (tree.nodes.count) {
        find_excesses(&tree);
        struct culprit slowed = find_slowdown(&tree, excess_ns);
        culprit = slowed.slowdown > 0
                      ? slowed
                      : describe(&tree, descend(&tree, first_node(&tree, excess_ns, slack_ns), slack_ns));
        /* A pool may yet show that the named function only grew with all the others. */
        culprit.fits_slowdown = slowed.fits_slowdown && !culprit.unusual;
        culprit.can_refine |= culprit.fits_slowdown;
    }
    map_free(&places);
    map_free(&tree.costs);
    map_free(&tree.sample_costs);
    ARRAY_FREE(tree.nodes);
    return culprit;
}

uint64_t worst_kind(const weighted_stack_array *stacks, const struct usual *usual, int64_t *excess_ns) {
    struct map ns = {0};
    ARRAY_EACH (stack, *stacks)
        map_put(&ns, stack->kind, map_get(&ns, stack->kind) + (uint64_t)stack->ns);
    uint64_t worst = ANY_KIND;
    *excess_ns = 0;
    ARRAY_EACH (stack, *stacks) {
        int64_t total_ns = (int64_t)map_get(&ns, stack->kind);
        int64_t more_ns = total_ns ? total_ns - usual_ns(usual, stack->kind, WHOLE_KIND) : 0;
        map_put(&ns, stack->kind, 0);
        if (more_ns > *excess_ns) {
            worst = stack->kind;
            *excess_ns = more_ns;
        }
    }
    map_free(&ns);
    return worst;
}
