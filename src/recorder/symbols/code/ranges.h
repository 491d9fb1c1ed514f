/* A table from address ranges to numbers: filled, sorted once, then searched. A zeroed table is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct range {
    uint64_t start, end;
    uint64_t value;
};

typedef ARRAY(struct range) range_table;

void ranges_sort(range_table *table);

/* Of the ranges that hold `address`, returns the one that starts last, or NULL. Those with its start come before it. */
const struct range *ranges_find(const range_table *table, uint64_t address);
