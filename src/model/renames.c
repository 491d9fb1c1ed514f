#include "model/renames.h"

const struct stack *renames_find(const struct renames *renames, const struct stack *stack) {
    const struct stack *named = stack ? map_get_pointer(&renames->named, (uintptr_t)stack) : NULL;
    return named ? named : stack;
}

/* A stack that stands for many samples in one function has the address of just one of them. What was inlined at that
 * address is not known to have been slow, so only an exact stack gets inlined frames on top. */
void renames_apply(const struct renames *renames) {
    MAP_EACH (entry, renames->named) {
        struct stack *recorded = (struct stack *)(uintptr_t)entry->key;
        const struct stack *named = map_entry_pointer(entry);
        if (named == recorded)
            continue;
        const struct stack *function = named;
        bool was_inlined = recorded->location->flags & LOCATION_INLINED;
        while (!was_inlined && function->caller && function->location->flags & LOCATION_INLINED)
            function = function->caller;
        *(struct location *)(uintptr_t)recorded->location = *function->location;
        *recorded = map_get(&renames->exact, entry->key) ? *named : *function;
    }
}

void renames_free(struct renames *renames) {
    map_free(&renames->named);
    map_free(&renames->exact);
}
