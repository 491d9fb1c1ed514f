#include "record/keep/spending.h"

#include "base/units.h"

/* Equal for rows that differ only in their stacks. */
static uint64_t kind_of(const struct expense *row) {
    return (uint64_t)row->spender->number << 32 | (uint64_t)row->during << 24 | (uint64_t)row->activity << 16 |
           (uint64_t)row->wait << 8 | row->in_stretch;
}

static uint64_t key_of(const struct expense *row) {
    return hash_mix(kind_of(row), (uintptr_t)row->stack);
}

static void renumber(struct spending *spending) {
    map_free(&spending->places);
    for (size_t index = 0; index < spending->rows.count; index++)
        map_put(&spending->places, key_of(&spending->rows.items[index]), index + 1);
}

void spending_add(struct spending *spending, const struct expense *expense) {
    struct expense added = *expense;
    added.stack = stack_pool_hold(spending->pool, expense->stack);
    uint64_t place = map_get(&spending->places, key_of(&added));
    if (!place) {
        ARRAY_PUSH(spending->rows, added);
        map_put(&spending->places, key_of(&added), spending->rows.count);
        return;
    }
    struct expense *row = &spending->rows.items[place - 1];
    row->ns = min_ns(row->ns + added.ns, TIME_MAX);
    row->samples += added.samples;
    stack_pool_release(spending->pool, added.stack);
}

static double weight_of(const struct expense *row, double hitch_weight) {
    return (double)row->ns * (row->during == DURING_HITCH ? hitch_weight : 1);
}

/* The weight of a bundle, such that the bundles and the rows that are heavier than one make `most_rows`. */
static double bundle_weight(const struct spending *spending, size_t most_rows, double hitch_weight) {
    enum { ROUNDS = 16 };
    double bundle = __builtin_inf();
    for (int round = 0; round < ROUNDS; round++) {
        size_t heavy = 0;
        double light = 0;
        ARRAY_EACH (row, spending->rows) {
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
    const struct expense *first = a;
    const struct expense *second = b;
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

static void join_bundle(struct spending *spending, struct expense *bundle, const struct expense *row) {
    bundle->ns += row->ns;
    bundle->samples += row->samples;
    bool is_drawn = bundle->ns && hash_mix(++spending->draws, 0) % (uint64_t)bundle->ns < (uint64_t)row->ns;
    stack_pool_release(spending->pool, is_drawn ? bundle->stack : row->stack);
    if (is_drawn)
        bundle->stack = row->stack;
}

void spending_thin(struct spending *spending, size_t most_rows, double hitch_weight) {
    if (spending->rows.count <= most_rows)
        return;
    double full = bundle_weight(spending, most_rows, hitch_weight);
    ARRAY_SORT(spending->rows, by_kind_and_place);
    size_t kept = 0;
    struct expense *bundle = NULL;
    ARRAY_EACH (row, spending->rows) {
        bool is_light = row->stack && weight_of(row, hitch_weight) < full;
        if (is_light && bundle && kind_of(bundle) == kind_of(row) && weight_of(bundle, hitch_weight) < full) {
            join_bundle(spending, bundle, row);
            continue;
        }
        bundle = is_light ? &spending->rows.items[kept] : bundle;
        spending->rows.items[kept++] = *row;
    }
    spending->rows.count = kept;
    renumber(spending);
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct expense *)b)->ns, ((const struct expense *)a)->ns);
}

void spending_sort(struct spending *spending) {
    ARRAY_SORT(spending->rows, by_time);
    renumber(spending);
}

void spending_clear(struct spending *spending) {
    ARRAY_EACH (row, spending->rows)
        stack_pool_release(spending->pool, row->stack);
    ARRAY_FREE(spending->rows);
    map_free(&spending->places);
}
