/* Finds where in the code a part's excess was spent. */
#pragma once

#include "analysis/cause/baseline.h"

struct weighted_stack {
    const struct stack *stack;
    int64_t ns;
};

struct culprit {
    const struct stack *stack; /* null if there were no stacks */
    uint64_t unusual;          /* a bit for each frame, innermost first, that on-time frames spend little time in */
};

/* The stacks, none of them null, are reordered. The result is one of them, or an outer part of one. */
struct culprit find_culprit(struct weighted_stack *stacks, size_t count, const struct baseline *baseline,
                            uint64_t part);

/* The frame of `stack` at that depth, counted from 1 at the root, or null if it is shallower. */
const struct stack *stack_at_depth(const struct stack *stack, uint32_t depth);
