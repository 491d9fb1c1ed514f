/* Counting and reading statistics, as libjudder reaches them through the core. */
#pragma once

#include "wire/statistics.h"

/* The table only ever grows at the end. A number that no statistic has is harmless. */
struct jd_statistics_core {
    /* Returns the statistic's number, or a negative errno. `file` may be null. */
    int (*define)(enum jd_stat_kind kind, const char *key, const char *description, const char *file, uint32_t line);

    /* Also lends the thread's shard to `cells`, a thread-local variable, until the thread ends or forks. */
    void (*record)(uint32_t number, uint64_t value, uint64_t **cells);

    void (*set)(uint32_t number, int64_t level);
    void (*set_callback)(uint32_t number, int64_t (*function)(void *), void *context);

    /* Sets a gauge from its callback, if it has one. */
    void (*refresh)(uint32_t number);

    /* Null past the last. */
    const struct jd_stat_entry *(*entry)(uint32_t number);

    struct jd_reading (*read)(uint32_t number);
    struct jd_footprint (*footprint)(void);
};

extern const struct jd_statistics_core jd_own_statistics;

/* In a child after fork: drops the parent's counts. */
void jd_statistics_forget(void);
