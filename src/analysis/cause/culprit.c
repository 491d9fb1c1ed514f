/* Goes down the call tree from the root, each time into the callee that holds most of the excess, and stops where no
 * callee does. A function is compared with its usual time wherever it is called from, since a late frame often reaches
 * its ordinary work by another way. */
#include "analysis/cause/culprit.h"

#include "base/units.h"

struct search {
    const struct baseline *baseline;
    uint64_t part;
    struct map ns; /* in this frame, by function */
};

struct branch {
    uint64_t key;
    int64_t excess_ns, score;
};

const struct stack *stack_at_depth(const struct stack *stack, uint32_t depth) {
    while (stack && stack->depth > depth)
        stack = stack->caller;
    return stack && stack->depth == depth ? stack : NULL;
}

static int64_t function_ns(const struct search *search, const struct location *location) {
    return (int64_t)map_get(&search->ns, hash_mix(search->part, function_key(location)));
}

static struct branch best_branch(const struct search *search, const struct weighted_stack *stacks, size_t count,
                                 uint32_t depth) {
    struct map below = {0};
    for (size_t index = 0; index < count; index++) {
        const struct stack *frame = stack_at_depth(stacks[index].stack, depth);
        uint64_t key = frame ? function_key(frame->location) : 0;
        map_put(&below, key, map_get(&below, key) + (uint64_t)stacks[index].ns);
    }
    struct branch best = {0, 0, INT64_MIN};
    for (size_t index = 0; index < count; index++) {
        const struct stack *frame = stack_at_depth(stacks[index].stack, depth);
        if (!frame)
            continue;
        uint64_t key = function_key(frame->location);
        int64_t usual_ns = baseline_function_ns(search->baseline, search->part, frame->location);
        int64_t here_ns = (int64_t)map_get(&below, key);
        int64_t excess_ns = min_ns(here_ns, function_ns(search, frame->location) - usual_ns);
        /* Samples are coarse, so some excess in a function that is always busy may be chance. */
        int64_t score = excess_ns - min_ns(usual_ns, here_ns - excess_ns) / 4;
        if (score > best.score)
            best = (struct branch){key, excess_ns, score};
    }
    map_free(&below);
    return best;
}

/* Moves the stacks that go through the branch to the front, the heaviest first, and returns how many they are. */
static size_t keep_branch(struct weighted_stack *stacks, size_t count, uint32_t depth, uint64_t key) {
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        struct weighted_stack candidate = stacks[index];
        const struct stack *frame = stack_at_depth(candidate.stack, depth);
        if (!frame || function_key(frame->location) != key)
            continue;
        stacks[index] = stacks[kept];
        size_t place = candidate.ns > stacks[0].ns ? 0 : kept;
        stacks[kept++] = stacks[place];
        stacks[place] = candidate;
    }
    return kept;
}

/* Frames that do next to no work leave no samples, but their waits show which functions are always there. */
static bool is_unusual(const struct search *search, const struct location *location) {
    int64_t usual_ns = baseline_function_ns(search->baseline, search->part, location);
    int64_t elsewhere_ns = baseline_function_ns(search->baseline, ANY_PART, location) - usual_ns;
    return usual_ns < function_ns(search, location) / 50 && elsewhere_ns < MILLISECOND;
}

struct culprit find_culprit(struct weighted_stack *stacks, size_t count, const struct baseline *baseline,
                            uint64_t part) {
    struct search search = {baseline, .part = part};
    for (size_t index = 0; index < count; index++)
        count_functions(&search.ns, part, stacks[index].stack, stacks[index].ns);

    struct culprit culprit = {0};
    int64_t excess_ns = 0;
    for (uint32_t depth = 1; count; depth++) {
        struct branch branch = best_branch(&search, stacks, count, depth);
        if (branch.score == INT64_MIN || (depth > 1 && count > 1 && branch.excess_ns < excess_ns / 5 * 2))
            break;
        count = keep_branch(stacks, count, depth, branch.key);
        excess_ns = depth > 1 ? min_ns(excess_ns, branch.excess_ns) : branch.excess_ns;
        culprit.stack = stack_at_depth(stacks[0].stack, depth);
        culprit.unusual = culprit.unusual << 1 | is_unusual(&search, culprit.stack->location);
    }
    map_free(&search.ns);
    return culprit;
}
