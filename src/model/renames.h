/* Names for stripped code that were found after it was recorded.
 *
 * Names bring inlined frames and merge functions, which would change how an analysis divides up time. So the analysis
 * works on the stacks as they were recorded, and they get their names in place once it has finished. */
#pragma once

#include "model/catalog.h"

/* A zeroed one is empty. Each map's key is the address of a recorded stack. */
struct renames {
    struct map named; /* the stack with names, inlined frames included */
    struct map exact; /* set if a thread was blocked in just that place */
};

/* `stack` itself, if there are no names for it. */
const struct stack *renames_find(const struct renames *renames, const struct stack *stack);

/* Changes the recorded stacks and their locations. Their catalog can take no more afterwards. */
void renames_apply(const struct renames *renames);

void renames_free(struct renames *renames);
