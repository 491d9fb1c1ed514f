/* Finds where in the code one frame spent its excess of one kind of time. */
#pragma once

#include "analysis/cause/baseline.h"

enum { MAX_SEVERAL = 3 };

struct culprit {
    uint64_t role;             /* of the threads that had the excess */
    const struct stack *stack; /* as deep as the evidence goes; null if there were no stacks */
    int64_t excess_ns;         /* in that stack */
    uint64_t unusual;          /* a bit for each frame, innermost first, that on-time frames spend little time in */
    bool vague;                /* the excess was in callees of `stack`, and the samples do not show which */
    bool can_refine;           /* samples of more hitches could lead on to a callee */
    float slowdown;            /* if not 0, all callees of `stack` grew by that factor */
    bool fits_slowdown;        /* the samples do not refute that all functions grew alike */
    uint8_t several_count;
    const struct stack *several[MAX_SEVERAL]; /* callees that share the excess, if none has most of it */
};

/* `excess_ns` is that of the whole kind, which the stacks must have. `slack_ns` is as much as would make a frame late.
 */
struct culprit find_culprit(const weighted_stack_array *stacks, uint64_t kind, const struct usual *usual,
                            int64_t excess_ns, int64_t slack_ns);

/* The frame of `stack` at that depth, counted from 1 at the root, or null if it is shallower. */
const struct stack *stack_at_depth(const struct stack *stack, uint32_t depth);

/* Whether the outer frames of `stack` are the functions of `outer`. Any stack goes through a null one. */
bool stack_goes_through(const struct stack *stack, const struct stack *outer);

/* The kind with the most excess, which goes in `excess_ns`. That is 0 if no kind has any. */
uint64_t worst_kind(const weighted_stack_array *stacks, const struct usual *usual, int64_t *excess_ns);
