#include "analysis/frames/grid.h"

#include <math.h>

#include "base/array.h"
#include "base/units.h"

static const double MIN_PERIOD_NS = 10 * MICROSECOND;

/* A limiter that sleeps in whole milliseconds is a millisecond off now and then, however exact it is otherwise. */
static const double MIN_TOLERANCE_NS = 1200 * MICROSECOND;

/* Distances from the grid, in periods. The first four bound the median distance; chance gives 0.25. */
static const double EXACT_SPREAD = 0.004; /* work alone is never this even */
static const double TIGHT_SPREAD = 0.015;
static const double LOOSE_SPREAD = 0.04;
static const double JITTER_SPREAD = 0.15; /* anything wider is a cadence or nothing */
static const double ALIGNED_DISTANCE = 0.15;
static const double MAX_TOLERANCE = 0.46;

enum {
    MIN_INTERVALS_FOR_NOISE = 24, /* fewer cannot tell one kind of noise from another */
    MAX_USUAL_MISSED = 5,         /* the most refreshes that the median frame of a loaded program may miss */
};

struct window {
    const struct frame_interval *intervals;
    size_t count;
};

/* Quickselect. Returns the value that sorting would put at `rank`, and reorders `values`. */
static double select_rank(double *values, size_t count, size_t rank) {
    for (;;) {
        double pivot = values[count / 2];
        size_t below = 0, equal = 0;
        for (size_t i = 0; i < count; i++) {
            double value = values[i];
            values[i] = values[below];
            values[below] = value;
            below += value < pivot;
            equal += value == pivot;
        }
        if (rank < below) {
            count = below;
        } else if (rank < below + equal) {
            return pivot;
        } else {
            size_t above = 0;
            for (size_t i = below; i < count; i++) {
                double value = values[i];
                values[above] = value;
                above += value > pivot;
            }
            rank -= below + equal;
            count = above;
        }
    }
}

static double per_refresh_ns(const struct frame_interval *interval) {
    return interval->interval_ns / interval->hold;
}

static double quantile_ns(struct window window, double share) {
    double values[GRID_MAX_INTERVALS] = {0};
    for (size_t i = 0; i < window.count; i++)
        values[i] = per_refresh_ns(&window.intervals[i]);
    return select_rank(values, window.count, (size_t)(share * (double)window.count));
}

/* The share of the intervals that take from `low_ns` to `high_ns` a refresh. */
static double share_between(struct window window, double low_ns, double high_ns) {
    size_t count = 0;
    for (size_t i = 0; i < window.count; i++) {
        const struct frame_interval *interval = &window.intervals[i];
        count +=
            (interval->interval_ns >= low_ns * interval->hold) & (interval->interval_ns <= high_ns * interval->hold);
    }
    return (double)count / (double)window.count;
}

/* Returns `fallback_ns` if no interval is in the range. */
static double mean_between_ns(struct window window, double low_ns, double high_ns, double fallback_ns) {
    double time_ns = 0, refreshes = 0;
    for (size_t i = 0; i < window.count; i++) {
        const struct frame_interval *interval = &window.intervals[i];
        if (interval->interval_ns >= low_ns * interval->hold && interval->interval_ns <= high_ns * interval->hold) {
            time_ns += interval->interval_ns;
            refreshes += interval->hold;
        }
    }
    return refreshes > 0 ? time_ns / refreshes : fallback_ns;
}

static double nearest_refreshes(double period_ns, const struct frame_interval *interval) {
    int64_t refreshes = (int64_t)(interval->interval_ns / period_ns + 0.5);
    return (double)(refreshes > 1 ? refreshes : 1);
}

static double distance_ns(double period_ns, const struct frame_interval *interval) {
    return fabs(interval->interval_ns - nearest_refreshes(period_ns, interval) * period_ns);
}

static double median_distance_ns(double period_ns, struct window window) {
    double values[GRID_MAX_INTERVALS] = {0};
    for (size_t i = 0; i < window.count; i++)
        values[i] = distance_ns(period_ns, &window.intervals[i]);
    return select_rank(values, window.count, window.count / 2);
}

static double share_within(double period_ns, double limit_ns, struct window window) {
    size_t count = 0;
    for (size_t i = 0; i < window.count; i++)
        count += distance_ns(period_ns, &window.intervals[i]) <= limit_ns;
    return (double)count / (double)window.count;
}

double grid_share_aligned(double period_ns, const struct frame_interval *intervals, size_t count) {
    return share_within(period_ns, ALIGNED_DISTANCE * period_ns, (struct window){intervals, count});
}

double grid_tolerance_ns(double period_ns, double error_ns) {
    return fmin(fmax(5 * error_ns, MIN_TOLERANCE_NS), MAX_TOLERANCE * period_ns);
}

/* A displaced timestamp makes one interval long and the next short. To keep just one of the two would bias the sum. */
static inline bool is_in_steady_run(const struct grid *grid, struct window window, size_t i) {
    return grid_is_steady(grid, &window.intervals[i]) && (i == 0 || grid_is_steady(grid, &window.intervals[i - 1])) &&
           (i + 1 == window.count || grid_is_steady(grid, &window.intervals[i + 1]));
}

struct grid_sum grid_sum_steady(const struct grid *grid, const struct frame_interval *intervals, size_t count) {
    struct grid_sum sum = {0};
    for (size_t i = 0; i < count; i++) {
        if (is_in_steady_run(grid, (struct window){intervals, count}, i)) {
            sum.time_ns += intervals[i].interval_ns;
            sum.refreshes += intervals[i].hold;
            sum.error_ns += fabs(grid_error_ns(grid, &intervals[i]));
            sum.count++;
        }
    }
    return sum;
}

/* Copies the intervals with the refreshes that each took as its hold, so that late ones on the grid count as steady. */
static struct window snap(double period_ns, struct window window, struct frame_interval *copy) {
    for (size_t i = 0; i < window.count; i++)
        copy[i] = (struct frame_interval){window.intervals[i].interval_ns,
                                          .hold = (float)nearest_refreshes(period_ns, &window.intervals[i])};
    return (struct window){copy, window.count};
}

/* Moves a guess at the period to the mean of the intervals that agree with it. */
static struct grid refine(double period_ns, struct window window) {
    struct grid grid = {.period_ns = period_ns};
    for (int round = 0; round < 3; round++) {
        grid.tolerance_ns = grid_tolerance_ns(grid.period_ns, median_distance_ns(grid.period_ns, window));
        struct grid_sum sum = grid_sum_steady(&grid, window.intervals, window.count);
        /* Late frames are a last resort: after one, a limiter may start its grid anew. */
        if (sum.count < 0.5 * (double)window.count) {
            struct frame_interval copy[GRID_MAX_INTERVALS];
            sum = grid_sum_steady(&grid, snap(grid.period_ns, window, copy).intervals, window.count);
        }
        double before_ns = grid.period_ns;
        grid.period_ns = sum.count >= 4 ? sum.time_ns / sum.refreshes
                                        : mean_between_ns(window, before_ns - grid.tolerance_ns,
                                                          before_ns + grid.tolerance_ns, before_ns);
        if (fabs(grid.period_ns - before_ns) < 0.002 * before_ns)
            break;
    }
    return grid;
}

static double mean_square_step(const double *phases_ns, size_t count, size_t lag) {
    double sum = 0;
    for (size_t i = lag; i < count; i++)
        sum += (phases_ns[i] - phases_ns[i - lag]) * (phases_ns[i] - phases_ns[i - lag]);
    return sum / (double)(count - lag);
}

/* Gives the running sum of the steady intervals' errors. Returns how many there are. */
static size_t find_phases(const struct grid *grid, struct window window, double *phases_ns) {
    double phase_ns = 0;
    size_t count = 0;
    for (size_t i = 0; i < window.count; i++) {
        if (is_in_steady_run(grid, window, i)) {
            phase_ns += grid_error_ns(grid, &window.intervals[i]);
            phases_ns[count++] = phase_ns;
        }
    }
    return count;
}

bool grid_keeps_phase(const struct grid *grid, const struct frame_interval *intervals, size_t count) {
    static const double max_growth = 1.6;
    size_t skipped = count > GRID_MAX_INTERVALS ? count - GRID_MAX_INTERVALS : 0;
    double phases_ns[GRID_MAX_INTERVALS];
    count = find_phases(grid, (struct window){intervals + skipped, count - skipped}, phases_ns);
    return count >= 2 * MIN_INTERVALS_FOR_NOISE &&
           mean_square_step(phases_ns, count, count / 3) <= max_growth * mean_square_step(phases_ns, count, 1);
}

/* The variance-ratio test. On a grid, the summed error of a run of intervals is no larger than a single error. With no
 * grid, its variance grows with the run's length. */
static bool errors_cancel(const struct grid *grid, struct window window, bool cadence) {
    static const struct {
        size_t lag;
        double max_growth;
    } runs[] = {{3, 1.8}, {5, 2.1}, {8, 2.5}, {13, 3.0}};
    static const double max_cadence_growth = 1.6, max_long_growth = 3.5;
    static const size_t long_lag = 34;

    double phases_ns[GRID_MAX_INTERVALS];
    size_t count = find_phases(grid, window, phases_ns);
    if (count < MIN_INTERVALS_FOR_NOISE || count < window.count * (cadence ? 3 : 2) / 4)
        return false;
    double single = mean_square_step(phases_ns, count, 1);
    /* Errors that take many frames to cancel, as a limiter's rounding can, show only in a long window. */
    if (count >= 5 * long_lag && mean_square_step(phases_ns, count, long_lag) <= single * max_long_growth)
        return true;
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        if (mean_square_step(phases_ns, count, runs[i].lag) >
            single * (cadence ? max_cadence_growth : runs[i].max_growth))
            return false;
    return true;
}

/* Whether the two halves differ in their mean by more than noise explains. */
static bool is_drifting(const struct grid *grid, struct window window, double spread) {
    size_t half = window.count / 2;
    struct grid_sum first = grid_sum_steady(grid, window.intervals, half);
    struct grid_sum second = grid_sum_steady(grid, window.intervals + half, window.count - half);
    if (first.count == 0 || second.count == 0)
        return false;
    double change_ns = fabs(first.time_ns / first.refreshes - second.time_ns / second.refreshes);
    return change_ns / grid->period_ns > 0.01 + 6 * spread / sqrt(fmin(first.count, second.count));
}

/* `spread` is the median distance of the intervals from the grid, in periods. */
static enum grid_evidence rate_evidence(const struct grid *grid, struct window window, double spread) {
    if (share_within(grid->period_ns, grid->tolerance_ns, window) < 0.75)
        return GRID_NONE;
    if (spread > JITTER_SPREAD)
        return errors_cancel(grid, window, true) ? GRID_LOCKED : GRID_NONE;
    struct frame_interval copy[GRID_MAX_INTERVALS];
    struct window snapped = snap(grid->period_ns, window, copy);
    if (is_drifting(grid, snapped, spread))
        return GRID_NONE;
    if (spread <= TIGHT_SPREAD)
        return GRID_TIGHT;
    if (errors_cancel(grid, window, false) || errors_cancel(grid, snapped, false))
        return GRID_LOCKED;
    return spread <= LOOSE_SPREAD && window.count >= MIN_INTERVALS_FOR_NOISE ? GRID_LOOSE : GRID_NONE;
}

static struct grid try_period(double period_ns, struct window window) {
    struct grid grid = refine(period_ns, window);
    double spread = median_distance_ns(grid.period_ns, window) / grid.period_ns;
    grid.evidence = rate_evidence(&grid, window, spread);
    grid.is_sharp = spread <= EXACT_SPREAD;
    grid.may_be_chance = grid.evidence == GRID_LOOSE ||
                         (grid.evidence == GRID_TIGHT && !grid.is_sharp && !errors_cancel(&grid, window, false));
    return grid;
}

/* The grid on which the usual frame is on time. */
static struct grid find_usual(struct window window, double median_ns) {
    /* The mean comes first, because no interval of a cadence need be near its period. */
    struct grid by_mean = try_period(mean_between_ns(window, median_ns / 2.5, median_ns * 2.5, median_ns), window);
    if (by_mean.evidence >= GRID_LOCKED)
        return by_mean;
    struct grid by_median = try_period(median_ns, window);
    return by_median.evidence > by_mean.evidence ? by_median : by_mean;
}

/* Counts the intervals that are on time for `period_ns` and that the `usual` grid does not explain. That grid explains
 * the intervals that lie on it, and the short intervals with which a limiter makes up for a long interval. */
static size_t count_supporting(double period_ns, const struct grid *usual, struct window window) {
    size_t count = 0;
    double behind_ns = 0;
    for (size_t i = 0; i < window.count; i++) {
        const struct frame_interval *interval = &window.intervals[i];
        bool is_supporting = fabs(interval->interval_ns - interval->hold * period_ns) <= ALIGNED_DISTANCE * period_ns;
        if (usual->evidence != GRID_NONE) {
            double error_ns = grid_error_ns(usual, interval), slack_ns = 0.25 * usual->period_ns;
            is_supporting = is_supporting && behind_ns <= slack_ns &&
                            distance_ns(usual->period_ns, interval) > ALIGNED_DISTANCE * usual->period_ns;
            behind_ns = fabs(error_ns) <= slack_ns ? 0 : fmax(behind_ns + error_ns, 0);
        }
        count += is_supporting;
    }
    return count;
}

/* A finer grid, on which the usual frame is late and some are on time: a loaded program on a real display. */
static struct grid find_finer(struct window window, double median_ns, const struct grid *usual) {
    double hold = window.intervals[window.count / 2].hold;
    double usual_ns = mean_between_ns(window, 0.92 * median_ns, 1.08 * median_ns, median_ns);
    for (int missed = 1; missed <= MAX_USUAL_MISSED; missed++) {
        double period_ns = usual_ns * hold / (hold + missed);
        /* A very fine grid fits by chance too easily, so a mere cluster of usual frames may speak against it. */
        struct grid cluster = {.evidence = missed > 1 ? GRID_LOOSE : GRID_NONE, .period_ns = usual_ns};
        size_t supporting = count_supporting(period_ns, usual->evidence != GRID_NONE ? usual : &cluster, window);
        if (supporting < 3 || supporting < window.count / 64 ||
            grid_share_aligned(period_ns, window.intervals, window.count) < 0.85)
            continue;
        struct grid grid = try_period(period_ns, window);
        if (grid.evidence != GRID_NONE)
            return grid;
    }
    return (struct grid){0};
}

/* A sharp lower bound with slower frames anywhere above it: a loaded program behind a limiter. */
static struct grid find_floor(struct window window) {
    double floor_ns = quantile_ns(window, 0.15);
    if (window.count < MIN_INTERVALS_FOR_NOISE || floor_ns < MIN_PERIOD_NS)
        return (struct grid){0};
    double low_ns = 0.98 * floor_ns, high_ns = 1.02 * floor_ns;
    double at_floor = share_between(window, low_ns, high_ns);
    if (at_floor < 0.2 || share_between(window, 0, low_ns) > at_floor / 4 ||
        share_between(window, high_ns, 1.1 * floor_ns) > at_floor / 2)
        return (struct grid){0};
    double period_ns = mean_between_ns(window, low_ns, high_ns, floor_ns);
    return (struct grid){GRID_LOOSE, period_ns, grid_tolerance_ns(period_ns, 0.01 * period_ns), .is_sharp = true};
}

/* A sharp majority with the rest anywhere: a limiter that often falls behind and catches up. */
static struct grid find_majority(struct window window, double median_ns) {
    double low_ns = 0.985 * median_ns, high_ns = 1.015 * median_ns;
    double share = share_between(window, low_ns, high_ns);
    if (window.count < MIN_INTERVALS_FOR_NOISE || share < 0.5 ||
        share_between(window, 0.9 * median_ns, 1.1 * median_ns) > 1.25 * share)
        return (struct grid){0};
    double period_ns = mean_between_ns(window, low_ns, high_ns, median_ns);
    return (struct grid){GRID_LOOSE, period_ns, grid_tolerance_ns(period_ns, 0.01 * period_ns), .is_sharp = true};
}

/* Whether short intervals and far longer ones take turns. Two such lengths fit a fine grid by chance, and are far more
 * likely a faulty limiter than a fast display on which every other frame misses three refreshes. */
static bool alternates(struct window window) {
    size_t turns = 0;
    for (size_t i = 1; i < window.count; i++) {
        double before_ns = per_refresh_ns(&window.intervals[i - 1]), after_ns = per_refresh_ns(&window.intervals[i]);
        turns += fmax(before_ns, after_ns) > 3.5 * fmin(before_ns, after_ns);
    }
    return turns > window.count / 2;
}

struct grid grid_find(const struct frame_interval *intervals, size_t count) {
    if (count < GRID_MIN_INTERVALS)
        return (struct grid){0};
    size_t skipped = count > GRID_MAX_INTERVALS ? count - GRID_MAX_INTERVALS : 0;
    struct window window = {intervals + skipped, count - skipped};
    double median_ns = quantile_ns(window, 0.5);
    if (median_ns < MIN_PERIOD_NS || alternates(window))
        return (struct grid){0};

    struct grid usual = find_usual(window, median_ns);
    struct grid finer = find_finer(window, median_ns, &usual);
    if (finer.evidence != GRID_NONE)
        return finer;
    if (usual.evidence != GRID_NONE)
        return usual;
    struct grid lowest = find_floor(window);
    return lowest.evidence != GRID_NONE ? lowest : find_majority(window, median_ns);
}
