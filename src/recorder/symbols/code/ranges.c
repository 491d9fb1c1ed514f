#include "recorder/symbols/code/ranges.h"

#include "base/memory.h"
#include "base/search.h"
#include "base/units.h"

static int compare_ranges(const void *left, const void *right) {
    const struct range *a = left;
    const struct range *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(a->end, b->end) : COMPARE(a->value, b->value);
}

void ranges_sort(range_table *table) {
    ARRAY_SORT(*table, compare_ranges);
    if (table->count < table->capacity) {
        table->items = reallocate(table->items, table->count, sizeof *table->items);
        table->capacity = table->count;
    }
}

const struct range *ranges_find(const range_table *table, uint64_t address) {
    enum { NESTED_MAX = 64 }; /* ranges seldom nest, so one that holds the address is never far back */
    size_t below = PARTITION_POINT(at, table->count, table->items[at].start <= address);
    for (size_t back = 1; back <= below && back <= NESTED_MAX; back++)
        if (address < table->items[below - back].end)
            return &table->items[below - back];
    return NULL;
}
