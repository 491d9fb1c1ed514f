/* Stacks that outlive their batch, each kept once for as long as someone holds it. Equal ones are equal pointers. */
#pragma once

#include "recorder/batch/batch.h"

/* A zeroed one is empty. */
struct stack_pool {
    struct map stacks; /* by hash */
    size_t bytes;
};

/* Returns the pool's copy, to be released once. Null stays null. */
const struct raw_stack *stack_pool_hold(struct stack_pool *pool, const struct raw_stack *stack);

/* `stack` is the pool's own, or null. */
void stack_pool_release(struct stack_pool *pool, const struct raw_stack *stack);
void stack_pool_free(struct stack_pool *pool);
