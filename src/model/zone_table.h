/* The time in zones, by name. */
#pragma once

#include "base/array.h"
#include "base/map.h"

enum { MAX_ZONE_NAMES = 1024 };

struct zone_times {
    const char *name;
    uint64_t count;
    int64_t total_ns; /* a zone inside one of its own name adds nothing */
    int64_t self_ns;  /* less the zones inside it */
    int64_t worst_ns;
};

/* A zeroed one is empty. Equal names must be equal pointers. */
struct zone_table {
    ARRAY(struct zone_times) rows;
    struct map places; /* 1 + the row, by name */
};

/* Names past the limit share a last row. */
struct zone_times *zone_table_row(struct zone_table *table, const char *name);

void zone_table_add(struct zone_table *table, const struct zone_times *times);
void zone_table_free(struct zone_table *table);
