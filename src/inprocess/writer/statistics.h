/* Counting and reading statistics, as libjudder reaches them through the core. */
#pragma once

#include "wire/statistics.h"

/* The table only ever grows at the end. Whatever takes a statistic's number also takes its handle, which names no later
 * statistic of that number. One that no statistic has is harmless. */
struct jd_statistics_core {
    /* Returns the statistic's number, or a negative errno. `file` may be null. */
    int (*define)(enum jd_stat_kind kind, const char *key, const char *description, const char *file, uint32_t line);

    /* Also lends the thread's shard to `cells`, a thread-local variable, until the thread ends or forks. */
    void (*record)(uint32_t number, uint64_t value, uint64_t **cells);

    void (*set)(uint32_t number, int64_t level);
    void (*set_callback)(uint32_t number, int64_t (*function)(void *), void *context);

    /* Sets a gauge or a sum from its callback, if it has one. */
    void (*refresh)(uint32_t number);

    /* Null past the last. For release 0.1, which knows of no removal. */
    const struct jd_stat_entry *(*entry)(uint32_t number);

    struct jd_reading (*read)(uint32_t number);
    struct jd_footprint (*footprint)(void);

    /* As `define`, but returns the handle. */
    int (*open)(enum jd_stat_kind kind, const char *key, const char *description, const char *file, uint32_t line);

    /* Copies the entry of the first statistic with a higher number, and returns its handle; 0 if there is none. */
    uint32_t (*next)(uint32_t after, struct jd_stat_entry *entry);

    /* Takes what a callback returned: a gauge's level, or a sum's total. */
    void (*give)(uint32_t handle, int64_t value);

    /* A null set means all statistics. */
    void (*reset)(const char *set);
    void (*remove)(const char *set);
};

extern const struct jd_statistics_core jd_own_statistics;

/* In a child after fork: drops the parent's counts. */
void jd_statistics_forget(void);
