/* The statistics that the process has defined, and the table that holds their values. */
#pragma once

#include "inprocess/writer/thread.h"
#include "wire/statistics.h"

/* Kept in private memory, which a child of fork inherits and a stray write to the segment cannot reach. */
struct jd_definition {
    struct jd_stat_entry entry;
    uint32_t file_hash;   /* of the source that declared it, or 0 */
    uint32_t common_bins; /* 1 + the index of a histogram's bins for shard 0 */
    uint32_t was_added_to;
    uint32_t calls; /* of its callback, under way */
    int64_t (*callback)(void *context);
    void *context;
    uint64_t level_at_fork;
    uint64_t written_sum; /* the value at the last present */
};

/* Returns the statistic's number, or a negative errno. `file` may be null. */
int jd_stat_table_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
                         uint32_t line);

/* Null if no statistic has that number. */
struct jd_definition *jd_definition_of(uint32_t number);

/* Made on first use. Null if there is no memory for it. Safe in a signal handler. */
struct jd_stat_table *jd_stat_table(void);

/* Commits the pages of a part of the table. False if there is no room. */
bool jd_stat_table_commit(void *start, size_t size);

/* A claim returns 0 when nothing is free. Bins are given as 1 + their index. */
uint32_t jd_stat_table_claim_shard(struct jd_stat_table *stat_table);
void jd_stat_table_release_shard(uint32_t shard);
uint32_t jd_stat_table_claim_bins(struct jd_stat_table *stat_table);

/* Around a fork: the child starts from nothing, but for its gauges. */
void jd_stat_table_prepare_fork(void);
void jd_stat_table_forget(void);

/* Records the sums that have changed, just before a present at `ticks`. */
void jd_stat_table_write_sums(struct jd_thread *self, uint64_t ticks);
