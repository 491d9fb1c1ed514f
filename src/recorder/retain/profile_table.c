#include "recorder/retain/profile_table.h"

#include "base/units.h"

/* Equal for rows that differ only in their stacks. */
static uint64_t kind_of(const struct weighted_sample *row) {
    return (uint64_t)row->profiled_thread->number << 32 | (uint64_t)row->during << 24 | (uint64_t)row->activity << 16 |
           (uint64_t)row->wait << 8 | row->in_region;
}

static uint64_t key_of(const struct weighted_sample *row) {
    return hash_mix(kind_of(row), (uintptr_t)row->stack);
}

static void renumber(struct profile_table *table) {
    map_free(&table->places);
    for (size_t index = 0; index < table->rows.count; index++)
        map_put(&table->places, key_of(&table->rows.items[index]), index + 1);
}

void profile_table_add(struct profile_table *table, const struct weighted_sample *sample) {
    struct weighted_sample added = *sample;
    added.stack = stack_pool_hold(table->pool, sample->stack);
    uint64_t place = map_get(&table->places, key_of(&added));
    if (!place) {
        ARRAY_PUSH(table->rows, added);
        map_put(&table->places, key_of(&added), table->rows.count);
        return;
    }
    struct weighted_sample *row = &table->rows.items[place - 1];
    row->ns = min_ns(row->ns + added.ns, TIME_MAX);
    row->samples += added.samples;
    stack_pool_release(table->pool, added.stack);
}

static double weight_of(const struct weighted_sample *row, double hitch_weight) {
    return (double)row->ns * (row->during == DURING_HITCH ? hitch_weight : 1);
}

/* The weight of a bundle, such that the bundles and the rows that are heavier than one make `most_rows`. */
static double bundle_weight(const struct profile_table *table, size_t most_rows, double hitch_weight) {
    enum { ROUNDS = 16 };
    double bundle = __builtin_inf();
    for (int round = 0; round < ROUNDS; round++) {
        size_t heavy = 0;
        double light = 0;
        ARRAY_EACH (row, table->rows) {
            double weight = weight_of(row, hitch_weight);
            heavy += weight >= bundle;
            light += weight < bundle ? weight : 0;
        }
        if (heavy >= most_rows || light / (double)(most_rows - heavy) >= bundle)
            break;
        bundle = light / (double)(most_rows - heavy);
    }
    return bundle;
}

/* Neighbours in this order mostly end in one function, whose own time then hardly depends on the draw. */
static int by_kind_and_place(const void *a, const void *b) {
    const struct weighted_sample *first = a;
    const struct weighted_sample *second = b;
    if (kind_of(first) != kind_of(second))
        return COMPARE(kind_of(first), kind_of(second));
    uint32_t depths[] = {first->stack ? first->stack->depth : 0, second->stack ? second->stack->depth : 0};
    for (uint32_t depth = 0; depth < depths[0] && depth < depths[1]; depth++) {
        const struct code_address *one = &first->stack->frames[depth];
        const struct code_address *other = &second->stack->frames[depth];
        if (one->binary != other->binary)
            return COMPARE((uintptr_t)one->binary, (uintptr_t)other->binary);
        if (one->address != other->address)
            return COMPARE(one->address, other->address);
    }
    return COMPARE(depths[0], depths[1]);
}

static void join_bundle(struct profile_table *table, struct weighted_sample *bundle,
                        const struct weighted_sample *row) {
    bundle->ns += row->ns;
    bundle->samples += row->samples;
    bool is_drawn = bundle->ns && hash_mix(++table->draws, 0) % (uint64_t)bundle->ns < (uint64_t)row->ns;
    stack_pool_release(table->pool, is_drawn ? bundle->stack : row->stack);
    if (is_drawn)
        bundle->stack = row->stack;
}

void profile_table_thin(struct profile_table *table, size_t most_rows, double hitch_weight) {
    if (table->rows.count <= most_rows)
        return;
    double full = bundle_weight(table, most_rows, hitch_weight);
    ARRAY_SORT(table->rows, by_kind_and_place);
    size_t kept = 0;
    struct weighted_sample *bundle = NULL;
    ARRAY_EACH (row, table->rows) {
        bool is_light = row->stack && weight_of(row, hitch_weight) < full;
        if (is_light && bundle && kind_of(bundle) == kind_of(row) && weight_of(bundle, hitch_weight) < full) {
            join_bundle(table, bundle, row);
            continue;
        }
        bundle = is_light ? &table->rows.items[kept] : bundle;
        table->rows.items[kept++] = *row;
    }
    table->rows.count = kept;
    renumber(table);
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct weighted_sample *)b)->ns, ((const struct weighted_sample *)a)->ns);
}

void profile_table_sort(struct profile_table *table) {
    ARRAY_SORT(table->rows, by_time);
    renumber(table);
}

void profile_table_clear(struct profile_table *table) {
    ARRAY_EACH (row, table->rows)
        stack_pool_release(table->pool, row->stack);
    ARRAY_FREE(table->rows);
    map_free(&table->places);
}
