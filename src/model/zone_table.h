/* The time in zones, by name. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/units.h"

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

static inline void zone_times_add(struct zone_times *sum, const struct zone_times *times) {
    sum->count += times->count;
    sum->total_ns = min_ns(sum->total_ns + times->total_ns, TIME_MAX);
    sum->self_ns = min_ns(sum->self_ns + times->self_ns, TIME_MAX);
    sum->worst_ns = max_ns(sum->worst_ns, times->worst_ns);
}
