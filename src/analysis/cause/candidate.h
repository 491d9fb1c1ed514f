/* One candidate for a frame's cause: a kind of time that has an excess, and where in the code that lies. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/cause/excess.h"

struct candidate {
    struct cause cause;
    struct culprit culprit;
    uint64_t kind;
    struct usual usual;          /* what it was held against */
    weighted_stack_array stacks; /* what it was chosen from; owned */
    bool is_in_producer;         /* the presenter was waiting for the result of its work, and not for a lock */
    int64_t from_ns;             /* where the time that was examined begins, if that is before the frame; else 0 */
    struct excess extra_work;    /* as in its cause */
};

/* Sets up `candidate` for the given kind of `times`, whose stacks it takes over. `times` must have some of that kind.
 */
void examine(struct candidate *candidate, const attributed_array *times, const struct walked_frame *frame,
             weighted_stack_array stacks, uint64_t kind, const struct usual *usual, int64_t excess_ns);

/* What a fix of the candidate's cause would take out. */
struct excess excess_of(const struct candidate *candidate);

/* Whether the path came to the step by waiting for other threads' results. */
bool is_producer_step(const struct walked_frame *frame, const struct step *step);
