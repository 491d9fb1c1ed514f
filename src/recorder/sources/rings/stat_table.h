/* Reads a process's statistics, which stay in its segment even after a crash, and its footprint. */
#pragma once

#include "base/array.h"
#include "model/statistics.h"

struct reader;

struct watched_statistic {
    struct statistic_entry entry; /* as last written; with no kind before that */
    uint32_t tagged_kind;         /* the table's `kind` that the entry was read under */
    bool is_left_out;             /* the number's present statistic is not the entry's, and is not recorded */
    uint64_t at_present;          /* the sum at the last present */
};

/* A zeroed one has read nothing. */
struct stat_table_state {
    ARRAY(struct watched_statistic) statistics; /* by number, from 0 */
    ARRAY(uint64_t) increases;                  /* pairs of a number and an amount, since the last present */
    struct jd_footprint footprint;
    int64_t read_ns;
};

/* Adds what has changed, about once a second and with `last`. */
void stat_table_read(struct reader *reader, bool last);

/* Takes a JD_RECORD_SUM. */
void stat_table_take_sum(struct reader *reader, uint32_t handle, uint64_t sum);

/* Adds the increases that belong to the present at this time. */
void stat_table_take_present(struct reader *reader, int64_t time_ns);

void stat_table_free(struct stat_table_state *state);
