/* The leader is found by walking down the call tree, for as long as one callee holds a large part of the time (or of
 * its growth) and that part is beyond chance. A ranking by self time would miss work that is spread over many callees.
 */
#include "analysis/findings/frame_costs.h"

#include <math.h>

#include "base/units.h"

/* In standard errors. It is high because a walk tests many callees, and the profile's rows are thinned. */
static const double BEYOND_CHANCE = 4;
static const double LEAST_SHARE = 1.0 / 3;
/* Time that was measured and not sampled is taken to be as uncertain as samples of this length are. */
static const double UNSAMPLED_STEP_NS = 4 * MILLISECOND;

static bool lies_in(const struct digest_segment *segment, const struct pace_segment *part) {
    int64_t overlap_ns = min_ns(segment->end_ns, part->end_ns) - max_ns(segment->start_ns, part->start_ns);
    return overlap_ns > (segment->end_ns - segment->start_ns) / 4 * 3;
}

/* A few hitches are no part of the pace. */
static bool counts_in(const struct digest_row *row, const struct pace_segment *part) {
    return !row->in_hitch || part->late_frames > part->frames / 10;
}

/* The rows' shares of the thread's time are their shares of a mean frame. Returns whether there were any. */
static bool add_terms(struct frame_costs *costs, const struct digest *digest, const struct digest_thread *thread,
                      const struct pace_segment *part, bool is_earlier) {
    size_t first = costs->terms.count;
    double total_ns = 0;
    ARRAY_EACH (segment, digest->segments) {
        ARRAY_EACH (row, segment->rows) {
            if (lies_in(segment, part) && counts_in(row, part) && row->ns > 0 &&
                digest_thread_key(&row->thread) == digest_thread_key(thread)) {
                ARRAY_PUSH(costs->terms, (struct cost_term){row, .is_earlier = is_earlier});
                total_ns += row->ns;
            }
        }
    }
    if (total_ns < SECOND / 2.0) {
        costs->terms.count = first;
        return false;
    }
    for (size_t index = first; index < costs->terms.count; index++) {
        struct cost_term *term = &costs->terms.items[index];
        double scale = (double)part->frames_ns / (double)part->frames / total_ns;
        double step_ns = term->row->samples > 0 ? term->row->ns / term->row->samples : UNSAMPLED_STEP_NS;
        term->ns = term->row->ns * scale;
        term->variance = term->ns * step_ns * scale;
    }
    return true;
}

struct frame_costs frame_costs_of(const struct digest *digest, const struct digest_thread *thread,
                                  const struct pace_segment *part, const struct pace_segment *earlier) {
    struct frame_costs costs = {0};
    if (add_terms(&costs, digest, thread, part, false) && earlier)
        costs.is_compared = add_terms(&costs, digest, thread, earlier, true);
    return costs;
}

double frame_costs_sum_ns(const struct frame_costs *costs, row_filter *filter) {
    double sum_ns = 0;
    ARRAY_EACH (term, costs->terms)
        sum_ns += !term->is_earlier && filter(term->row) ? term->ns : 0;
    return sum_ns;
}

/* A node of the call tree. The root of one activity and kind of wait has no stack. */
struct node {
    uint64_t key;
    const struct digest_row *row; /* any one of its rows */
    const struct stack *stack;
    double ns, earlier_ns, variance;
};

static double growth_ns(const struct node *node) {
    return node->ns - node->earlier_ns;
}

static bool is_beyond_chance(const struct node *node) {
    return growth_ns(node) > BEYOND_CHANCE * sqrt(node->variance);
}

/* The row's node at a depth. Its key is 0 if the row's stack is not that deep. */
static struct node node_at(const struct digest_row *row, uint32_t depth) {
    const struct stack *stack = row->stack;
    while (stack && stack->depth > depth)
        stack = stack->caller;
    if (depth && (!stack || stack->depth < depth))
        return (struct node){0};
    return (struct node){hash_mix(row->activity, stack ? function_key(stack->location) : row->wait) | 1, row, stack,
                         .ns = 0};
}

/* Returns the node at a depth that grew most, and drops the terms of all other nodes. */
static struct node narrow_to_leader(struct frame_costs *left, uint32_t depth) {
    ARRAY(struct node) nodes = {0};
    struct map places = {0};
    ARRAY_EACH (term, left->terms) {
        struct node found = node_at(term->row, depth);
        if (!found.key)
            continue;
        size_t index = map_get(&places, found.key) - 1;
        if (index >= nodes.count) {
            index = nodes.count;
            ARRAY_PUSH(nodes, found);
            map_put(&places, found.key, nodes.count);
        }
        struct node *node = &nodes.items[index];
        *(term->is_earlier ? &node->earlier_ns : &node->ns) += term->ns;
        node->variance += term->variance;
    }
    struct node leader = {0};
    ARRAY_EACH (node, nodes)
        leader = growth_ns(node) > growth_ns(&leader) ? *node : leader;
    size_t kept = 0;
    ARRAY_EACH (term, left->terms)
        if (node_at(term->row, depth).key == leader.key)
            left->terms.items[kept++] = *term;
    left->terms.count = kept;
    ARRAY_FREE(nodes);
    map_free(&places);
    return leader;
}

struct frame_cost frame_costs_leader(const struct frame_costs *costs, row_filter *filter) {
    struct frame_costs left = {0};
    ARRAY_EACH (term, costs->terms)
        if (filter(term->row))
            ARRAY_PUSH(left.terms, *term);
    struct node root = narrow_to_leader(&left, 0), named = root;
    for (uint32_t depth = 1; root.key; depth++) {
        struct node callee = narrow_to_leader(&left, depth);
        if (!is_beyond_chance(&callee) || growth_ns(&callee) < LEAST_SHARE * growth_ns(&root))
            break;
        if (own_frame(callee.stack) == callee.stack)
            named = callee;
    }
    ARRAY_FREE(left.terms);
    if (!root.row || !is_beyond_chance(&root))
        return (struct frame_cost){0};
    return (struct frame_cost){root.row->thread.thread_group,
                               root.row->activity,
                               root.row->wait,
                               named.stack,
                               (int64_t)named.ns,
                               costs->is_compared ? (int64_t)named.earlier_ns : -1};
}

const struct digest_thread *busiest_other_thread(const struct digest *digest, const struct digest_thread *thread,
                                                 const struct pace_segment *part) {
    struct map cpu_ms = {0};
    const struct digest_thread *busiest = NULL;
    uint64_t most_ms = 0;
    ARRAY_EACH (segment, digest->segments) {
        ARRAY_EACH (row, segment->rows) {
            uint64_t key = digest_thread_key(&row->thread);
            if (!lies_in(segment, part) || row->activity != ACTIVITY_CPU || row->thread.process != thread->process ||
                key == digest_thread_key(thread))
                continue;
            uint64_t sum_ms = map_get(&cpu_ms, key) + (uint64_t)fmin(row->ns / 1e6, UINT32_MAX);
            map_put(&cpu_ms, key, sum_ms);
            if (sum_ms > most_ms) {
                most_ms = sum_ms;
                busiest = &row->thread;
            }
        }
    }
    map_free(&cpu_ms);
    return busiest;
}
