/* Which JIT function lay at which address of a process, and when. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/catalog.h"
#include "recorder/batch/jit_change.h"

/* Past either limit, the oldest ranges are forgotten. */
enum { JIT_TABLE_MAX_RANGES = 1 << 17, JIT_TABLE_MAX_BYTES = 24 << 20 };

struct jit_range {
    struct jit_range *older; /* in its bucket */
    uint64_t start;
    int64_t time_ns;
    uint64_t order; /* of two changes at one time, the later counts */
    uint32_t size, first_line;
    uint32_t line_count, bytes; /* the latter counts all that follows too */
    int16_t function_slot;
    uint16_t frame;
    bool is_removed;
    struct jit_line lines[]; /* and then the name and the file, each with a NUL */
};

/* A zeroed one is empty. */
struct jit_table {
    ARRAY(struct jit_range *) ranges; /* in the order of their changes */
    struct map buckets;               /* the newest range of each */
    uint32_t levels;                  /* a bit for each that is in use */
    uint64_t changes;
    int64_t newest_ns;
    size_t bytes, count_after_sweep;
};

/* Copies what it keeps. A change that makes no sense is ignored. Invalidates the results of jit_table_find. */
void jit_table_change(struct jit_table *table, const struct jit_change *change);

/* The last range to hold the address by that time, which may be marked as removed; or null. */
const struct jit_range *jit_table_find(const struct jit_table *table, uint64_t address, int64_t time_ns);
void jit_table_free(struct jit_table *table);

const char *jit_range_name(const struct jit_range *range);

/* The place of an address in the range. Null if the catalog is full. */
const struct location *jit_range_location(const struct jit_range *range, uint64_t address, struct catalog *catalog);
