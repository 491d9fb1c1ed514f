#include "analysis/profile/profile_functions.h"

#include "base/units.h"

struct table {
    profile_function_array rows;
    struct map places; /* 1 + the index of a row, by its key */
    struct map latest; /* by the same: the last stack that its total counts */
};

/* `location` is null for a label. The row lasts until the next call. */
static struct profile_function *row_for(struct table *table, const struct location *location, const char *label) {
    uint64_t key = location ? function_key(location) : hash_string(label);
    if (!map_get(&table->places, key)) {
        ARRAY_PUSH(table->rows, (struct profile_function){location ? location->function : label, location, key,
                                                          .only_inlined = location != NULL});
        map_put(&table->places, key, table->rows.count);
    }
    return &table->rows.items[map_get(&table->places, key) - 1];
}

static void add_total(struct table *table, struct profile_function *row, const struct profile_stack *stack) {
    if (map_get_pointer(&table->latest, row->key) == stack)
        return;
    map_put_pointer(&table->latest, row->key, stack);
    profile_amount_add(&row->total, stack);
    if (stack->stack && stack->stack->incomplete)
        row->incomplete_ns = min_ns(row->incomplete_ns + stack->ns, TIME_MAX);
}

static void add_self(struct table *table, const struct profile_stack *stack) {
    const struct stack *host = stack->stack;
    while (host->caller && host->location->flags & LOCATION_INLINED)
        host = host->caller;
    struct profile_function *row = row_for(table, host->location, NULL);
    row->wait = !row->self.ns || row->wait == profile_stack_label(stack) ? profile_stack_label(stack) : NULL;
    profile_amount_add(&row->self, stack);
    if (function_key(host->location) != function_key(stack->stack->location))
        profile_amount_add(&row_for(table, stack->stack->location, NULL)->inlined_self, stack);
}

static void add_stack(struct table *table, const struct profile_stack *stack) {
    if (stack->stack) {
        add_self(table, stack);
    } else {
        struct profile_function *row = row_for(table, NULL, profile_stack_label(stack));
        profile_amount_add(&row->self, stack);
        add_total(table, row, stack);
    }
    for (const struct stack *frame = stack->stack; frame; frame = frame->caller) {
        struct profile_function *row = row_for(table, frame->location, NULL);
        row->only_inlined &= (frame->location->flags & LOCATION_INLINED) != 0;
        add_total(table, row, stack);
    }
}

static int by_time(const void *a, const void *b) {
    const struct profile_function *first = a;
    const struct profile_function *second = b;
    if (first->self.ns != second->self.ns)
        return COMPARE(second->self.ns, first->self.ns);
    if (first->total.ns != second->total.ns)
        return COMPARE(second->total.ns, first->total.ns);
    if (first->only_inlined != second->only_inlined)
        return COMPARE(first->only_inlined, second->only_inlined);
    return first->calls != second->calls ? COMPARE(second->calls, first->calls) : strcmp(first->name, second->name);
}

void profile_functions_sort(profile_function_array *functions) {
    struct map bearers = {0};
    ARRAY_EACH (row, *functions)
        map_put(&bearers, hash_string(row->name), map_get(&bearers, hash_string(row->name)) + 1);
    ARRAY_EACH (row, *functions)
        row->has_namesake = map_get(&bearers, hash_string(row->name)) > 1;
    map_free(&bearers);
    ARRAY_SORT(*functions, by_time);
}

profile_function_array profile_functions(const struct profile *profile, const struct profile_filter *filter) {
    struct table table = {0};
    ARRAY_EACH (stack, profile->stacks)
        if (profile_filter_holds(filter, stack))
            add_stack(&table, stack);
    map_free(&table.places);
    map_free(&table.latest);
    profile_functions_sort(&table.rows);
    return table.rows;
}
