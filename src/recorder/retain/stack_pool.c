#include "recorder/retain/stack_pool.h"

#include "base/memory.h"

/* The stack follows it. */
struct holding {
    uint64_t key;
    uint64_t holders;
};

static size_t bytes_for(const struct raw_stack *stack) {
    return sizeof(struct holding) + raw_stack_size(stack->depth) + 2 * sizeof(struct map_entry);
}

/* Two stacks with one 64-bit hash are taken for one, which is far rarer than any error of sampling. */
static uint64_t key_of(const struct raw_stack *stack) {
    uint64_t key = stack->whole;
    for (const struct code_address *frame = stack->frames; frame < stack->frames + stack->depth; frame++)
        key = hash_mix(hash_mix(key, (uintptr_t)frame->binary), frame->address);
    return key;
}

const struct raw_stack *stack_pool_hold(struct stack_pool *pool, const struct raw_stack *stack) {
    if (!stack)
        return NULL;
    uint64_t key = key_of(stack);
    struct holding *holding = map_get_pointer(&pool->stacks, key);
    if (!holding) {
        holding = allocate(sizeof *holding + raw_stack_size(stack->depth));
        holding->key = key;
        memcpy(holding + 1, stack, raw_stack_size(stack->depth));
        map_put_pointer(&pool->stacks, key, holding);
        pool->bytes += bytes_for(stack);
    }
    holding->holders++;
    return (const void *)(holding + 1);
}

void stack_pool_release(struct stack_pool *pool, const struct raw_stack *stack) {
    struct holding *holding = stack ? (struct holding *)(uintptr_t)stack - 1 : NULL;
    if (!holding || --holding->holders)
        return;
    pool->bytes -= bytes_for(stack);
    map_put(&pool->stacks, holding->key, 0);
    free(holding);
}

void stack_pool_free(struct stack_pool *pool) {
    MAP_EACH (entry, pool->stacks)
        free(map_entry_pointer(entry));
    map_free(&pool->stacks);
    pool->bytes = 0;
}
