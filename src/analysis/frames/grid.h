/* Estimates the refresh period from a window of frame intervals, or finds that there is none. It keeps no state.
 *
 * On a display with a fixed rate, presents lie near a grid of evenly spaced times, so each interval is near a whole
 * number of periods. Finding the period is the approximate greatest common divisor problem:
 *
 *     grid       |      |      |      |      |      |      |      period 16.7 ms
 *     presents   x      x             x      x             x
 *     intervals    16.9       33.1      16.6       33.4           1, 2, 1 and 2 periods
 *
 * The method is hypothesise and test. The candidates are the mean and the median interval, and whole fractions of the
 * median. Each is refined to the mean of its inliers, and rated by the median distance of the intervals from its grid.
 * Where timestamps are noisy, a variance-ratio test decides: on a grid the errors of successive intervals cancel,
 * while with no grid they add up like a random walk. docs/frames.md lists the patterns that are recognised. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The time between two moving presents. Freezes are left out, since they say nothing about the period. */
struct frame_interval {
    double interval_ns;
    float hold;         /* how many refreshes the frame was meant to last */
    int32_t refresh_ns; /* interval_ns / hold */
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
    bool is_sharp;       /* many intervals are equal, more exactly than work alone makes them */
    bool may_be_chance;  /* the intervals are merely alike, as those of an uncapped program in a calm scene are */
};

/* Intervals that agree with a grid. time_ns / refreshes estimates the grid's period. */
struct grid_sum {
    double time_ns;
    double refreshes;
    double error_ns; /* the sum of their distances from the grid */
    double count;
};

enum { GRID_MIN_INTERVALS = 8, GRID_MAX_INTERVALS = 512 };

/* Looks at the last GRID_MAX_INTERVALS at most. */
struct grid grid_find(const struct frame_interval *intervals, size_t count);

/* Sums the intervals that are steady and have steady neighbours. */
struct grid_sum grid_sum_steady(const struct grid *grid, const struct frame_interval *intervals, size_t count);

/* Whether the presents stay on the grid over dozens of frames, as a limiter keeps them. A queue before a busy GPU
 * cancels errors too, but only for a few frames. */
bool grid_keeps_phase(const struct grid *grid, const struct frame_interval *intervals, size_t count);

/* The share of the intervals that lie close to some whole number of periods. */
double grid_share_aligned(double period_ns, const struct frame_interval *intervals, size_t count);

/* The tolerance for intervals whose typical distance from the grid is `error_ns`. */
double grid_tolerance_ns(double period_ns, double error_ns);

static inline double grid_error_ns(const struct grid *grid, const struct frame_interval *interval) {
    return interval->interval_ns - interval->hold * grid->period_ns;
}

/* On time to within the noise, which is stricter than the verdict. */
static inline bool grid_is_steady(const struct grid *grid, const struct frame_interval *interval) {
    return __builtin_fabs(grid_error_ns(grid, interval)) <= grid->tolerance_ns;
}
