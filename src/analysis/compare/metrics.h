/* One stream's figures in two runs, and whether they differ by more than chance. docs/compare.md gives the method. */
#pragma once

#include "analysis/compare/chance.h"
#include "analysis/compare/series.h"

enum run { RUN_OLD, RUN_NEW, RUNS };

enum metric_kind { METRIC_LATE, METRIC_FREEZES, METRIC_P50, METRIC_P95, METRIC_P99, METRIC_P999, METRICS };

enum change { CHANGE_UNKNOWN, CHANGE_UNCLEAR, CHANGE_BETTER, CHANGE_WORSE };

struct metric {
    enum change change;         /* if unknown, a run had too few frames, and the rest is 0 */
    struct estimate runs[RUNS]; /* in per cent, freezes an hour or milliseconds, with 95% confidence */
    bool is_negligible;         /* beside the period of a cycle, whatever the ratio */
    bool has_ratio;
    struct estimate ratio; /* of new to old, by which the change is decided */
    uint64_t events[RUNS]; /* late frames or freezes */
    double burstiness;     /* the design effect: how many events are worth one independent event */
};

/* `streams` is how many are being compared: they share the risk of a false alarm. */
void compare_series(const struct series *const series[RUNS], size_t streams, struct metric metrics[METRICS]);

/* The time that hitches lost, as a share of each run. It tells what the counts cannot: that hitches became shorter. */
struct time_lost {
    enum change change;
    int64_t lost_ns[RUNS], duration_ns[RUNS];
};

/* A run's final hang, which is no frame, counts as one more hitch. */
struct time_lost compare_time_lost(const struct series *const series[RUNS], const int64_t hang_ns[RUNS]);

/* The new share over the old: infinite if only the new run lost any, and 1 if neither did. */
double time_lost_ratio(const struct time_lost *time_lost);

/* Within 5%, or negligible. */
bool metric_is_same(const struct metric *metric);
bool time_lost_is_same(const struct time_lost *time_lost);
