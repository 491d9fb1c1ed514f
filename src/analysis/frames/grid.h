/* Finds the refresh grid, if there is one, that a few hundred intervals lie on. It keeps no state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A moving interval that is short enough to say something about the period. */
struct beat {
    double interval_ns;
    float hold;
    int32_t refresh_ns; /* the interval over the hold */
};

/* In rising order of trust. */
enum grid_evidence {
    GRID_NONE,
    GRID_LOOSE,  /* the intervals are alike, as they are for a while in a calm free stream too */
    GRID_LOCKED, /* they vary, but their errors cancel: timestamp jitter, a coarse limiter or a cadence */
    GRID_TIGHT,  /* they hardly vary */
};

struct grid {
    enum grid_evidence evidence;
    double period_ns;
    double tolerance_ns; /* how far from the grid its own noise puts an interval */
};

/* Intervals that agree with a grid. Their time over their refreshes is its period. */
struct grid_sum {
    double time_ns;
    double refreshes;
    double error_ns; /* the sum of their distances from the grid */
    double count;
};

enum { GRID_MIN_BEATS = 8, GRID_MAX_BEATS = 512 };

/* Looks at the last GRID_MAX_BEATS at most. */
struct grid grid_find(const struct beat *beats, size_t count);

/* Sums the beats that are steady and have steady neighbours. */
struct grid_sum grid_sum_steady(const struct grid *grid, const struct beat *beats, size_t count);

/* The share of the beats that lie close to some whole number of periods. */
double grid_share_aligned(double period_ns, const struct beat *beats, size_t count);

/* The tolerance for intervals whose typical distance from the grid is `error_ns`. */
double grid_tolerance_ns(double period_ns, double error_ns);

static inline double grid_error_ns(const struct grid *grid, const struct beat *beat) {
    return beat->interval_ns - beat->hold * grid->period_ns;
}

/* On time to within the noise, which is stricter than the verdict. */
static inline bool grid_is_steady(const struct grid *grid, const struct beat *beat) {
    return __builtin_fabs(grid_error_ns(grid, beat)) <= grid->tolerance_ns;
}
