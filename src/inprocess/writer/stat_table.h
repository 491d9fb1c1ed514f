/* The statistics that the process has defined, and the table that holds their values. */
#pragma once

#include "inprocess/writer/thread.h"
#include "wire/statistics.h"

/* A handle is a statistic's number, its generation and this flag. Release 0.1 knows only the number, which therefore
 * stands for any generation. */
enum { JD_HAS_GENERATION = JD_GENERATIONS << JD_GENERATION_SHIFT };

/* Kept in private memory, which a child of fork inherits and a stray write to the segment cannot reach. */
struct jd_definition {
    struct jd_stat_entry entry;
    uint32_t handle; /* 0 while it is removed or changing */
    uint32_t generation;
    uint64_t removal;     /* rises with each removal in the process */
    uint32_t file_hash;   /* of the source that declared it, or 0 */
    uint32_t common_bins; /* 1 + the index of a histogram's bins for shard 0 */
    uint32_t was_added_to;
    uint32_t calls; /* of its callback, under way */
    int64_t (*callback)(void *context);
    void *context;
    uint64_t total, total_at_reset; /* as the callback of a sum gave them */
    uint64_t level_at_fork;
    uint64_t written_sum; /* the value at the last present */
};

/* Returns the statistic's handle, or a negative errno. `file` may be null. */
int jd_stat_table_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file,
                         uint32_t line);

/* Both leave a handle alone that no statistic has. */
void jd_stat_table_reset(uint32_t handle);
void jd_stat_table_remove(uint32_t handle);

/* Null if no statistic has that handle. */
struct jd_definition *jd_definition_of(uint32_t handle);

/* Also that of a removed statistic. Null if none ever had that number. */
struct jd_definition *jd_definition_at(uint32_t number);

static inline uint32_t jd_number_of(uint32_t handle) {
    return handle % JD_STAT_CELLS;
}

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
