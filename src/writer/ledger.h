/* The statistics that the process has defined, and the ledger that holds their values. */
#pragma once

#include "wire/statistics.h"
#include "writer/thread.h"

/* Kept in private memory, which a child of fork inherits and a stray write to the segment cannot reach. */
struct jd_definition {
    struct jd_stat_entry entry;
    uint32_t file_hash;   /* of the source that declared it, or 0 */
    uint32_t common_bins; /* 1 + the index of a histogram's bins for sheet 0 */
    uint32_t was_added_to;
    uint32_t calls; /* of its callback, under way */
    int64_t (*callback)(void *context);
    void *context;
    uint64_t level_at_fork;
    uint64_t told; /* the value at the last present */
};

/* Returns the statistic's number, or a negative errno. `file` may be null. */
int jd_ledger_define(enum jd_stat_kind kind, const char *key, const char *description, const char *file, uint32_t line);

/* Null if no statistic has that number. */
struct jd_definition *jd_definition_of(uint32_t number);

/* Made on first use. Null if there is no memory for it. Safe in a signal handler. */
struct jd_ledger *jd_ledger(void);

/* Makes a part of the ledger fit to be written, or says that it cannot. */
bool jd_ledger_commit(void *start, size_t size);

/* These hand out what is there to be had, and give 0 when nothing is. Bins are given as 1 + their index. */
uint32_t jd_ledger_claim_sheet(struct jd_ledger *ledger);
void jd_ledger_release_sheet(uint32_t sheet);
uint32_t jd_ledger_claim_bins(struct jd_ledger *ledger);

/* Around a fork: the child starts from nothing, but for its gauges. */
void jd_ledger_prepare_fork(void);
void jd_ledger_forget(void);

/* Records the sums that have changed, just before a present at `ticks`. */
void jd_ledger_tell(struct jd_thread *self, uint64_t ticks);
