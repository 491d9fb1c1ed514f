#include "analysis/frames/period.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/frames/neighbours.h"

#define USUAL_WAIT_NS SECOND
#define CHANGE_WAIT_NS (2 * SECOND)
#define START_WAIT_NS (3 * SECOND)
#define LOADED_START_WAIT_NS (8 * SECOND)

static const double MIN_CHANGE_NS = 1.6 * SECOND;    /* a shorter run of odd frames is a burst and no new mode */
static const double MAX_OVERLOAD_NS = 10.0 * SECOND; /* slow frames on no grid are late for this long, and then free */
static const double MEASUREMENT_NS = 4.0 * SECOND;   /* the period is checked against each window of this length */
static const double SAME_RATE = 0.015;               /* rates that differ by a smaller share are one mode */
static const double COMMONEST_PERIOD_NS = SECOND / 60.0;

enum {
    START_INTERVALS = 60,    /* enough to settle on a clear grid without further waiting */
    LOCK_INTERVALS = 45,     /* enough for a noisy grid to replace another */
    SEARCH_INTERVALS = 32,   /* enough to say that there is no grid */
    PLENTY_INTERVALS = 4000, /* enough for any decision, in however short a time */
    HISTORY_INTERVALS = 256,
    MAX_SKIPPED_SEARCHES = 7,
    LONE_STEADY_INTERVALS = 3, /* so many on-time frames among late ones prove a load */
};

static const struct frame_interval *waiting(const struct period_tracker *tracker) {
    return tracker->intervals.items + tracker->first_waiting;
}

static size_t waiting_count(const struct period_tracker *tracker) {
    return tracker->intervals.count - tracker->first_waiting;
}

static const struct frame_interval *latest(const struct period_tracker *tracker, size_t count) {
    return tracker->intervals.items + tracker->intervals.count - count;
}

static size_t min_count(size_t a, size_t b) {
    return a < b ? a : b;
}

static double total_ns(const struct frame_interval *intervals, size_t count) {
    double sum_ns = 0;
    for (size_t i = 0; i < count; i++)
        sum_ns += intervals[i].interval_ns;
    return sum_ns;
}

static bool is_same_rate(double a_ns, double b_ns) {
    return fabs(a_ns - b_ns) <= SAME_RATE * b_ns;
}

/* A cap is exact, or else it holds the presents to a rate that a person chose, which is a whole number. */
static bool is_cap(const struct grid *grid, const struct frame_interval *intervals, size_t count) {
    double hz = SECOND / grid->period_ns;
    return grid->is_sharp || (fabs(hz - round(hz)) < 0.1 && grid_keeps_phase(grid, intervals, count));
}

static struct grid find_grid(const struct period_tracker *tracker, const struct frame_interval *intervals,
                             size_t count) {
    struct grid grid = grid_find(intervals, count);
    bool is_doubted = grid.may_be_chance && tracker->prior.has_wandered;
    if (tracker->prior.has_no_vsync && grid.evidence != GRID_NONE)
        is_doubted |= !is_cap(&grid, intervals, count);
    return grid.period_ns >= tracker->prior.least_period_ns && !is_doubted ? grid : (struct grid){0};
}

/* A `grid` without evidence begins free pacing. */
static void begin_mode(struct period_tracker *tracker, struct grid grid) {
    /* The intervals that gave this period are summed again as they are settled, so it gets only a small weight. */
    static const double seed_refreshes = 8;
    *tracker = (struct period_tracker){
        .pacing = grid.evidence == GRID_NONE ? PACING_FREE : PACING_FIXED,
        .grid = grid,
        .mode = tracker->mode + 1,
        .prior = tracker->prior,
        .intervals = tracker->intervals,
        .first_waiting = tracker->first_waiting,
        .recent = {.time_ns = seed_refreshes * grid.period_ns, .refreshes = seed_refreshes},
    };
}

/* ---- Before the pacing is known ---- */

/* Whether the intervals could as well come from a loaded program on a 60 Hz display that has yet to make a refresh. */
static bool may_be_loaded_start(const struct grid *grid, const struct frame_interval *intervals, size_t count) {
    if (count < SEARCH_INTERVALS || total_ns(intervals, count) < 1.5 * COMMONEST_PERIOD_NS * (double)count ||
        grid_share_aligned(COMMONEST_PERIOD_NS, intervals, count) < 0.85)
        return false;
    if (grid->evidence == GRID_NONE || is_same_rate(grid->period_ns, 2 * COMMONEST_PERIOD_NS))
        return true;
    return grid->evidence != GRID_LOCKED && grid->period_ns > 2 * COMMONEST_PERIOD_NS &&
           grid_share_aligned(grid->period_ns, intervals, count) < 0.9;
}

static size_t review_unknown(struct period_tracker *tracker) {
    size_t count = min_count(tracker->intervals.count, GRID_MAX_INTERVALS);
    bool last_chance = period_wait_ns(tracker) >= START_WAIT_NS;
    if (count >= START_INTERVALS || last_chance) {
        struct grid grid = count > 0 ? find_grid(tracker, latest(tracker, count), count) : (struct grid){0};
        bool is_clear =
            grid.evidence == GRID_TIGHT || (grid.evidence == GRID_LOCKED && count >= 3 * START_INTERVALS / 2);
        /* Many frames off the grid may yet turn out to lie on a finer one. */
        is_clear = is_clear && grid_share_aligned(grid.period_ns, latest(tracker, count), count) >= 0.9;
        if (grid.evidence == GRID_NONE && last_chance && count >= START_INTERVALS) {
            /* A program's first frames are often unlike the rest. */
            struct grid later = find_grid(tracker, latest(tracker, count / 2), count / 2);
            if (later.evidence >= GRID_LOCKED)
                grid = later;
        }
        if (count > 0 && period_wait_ns(tracker) < LOADED_START_WAIT_NS &&
            may_be_loaded_start(&grid, latest(tracker, count), count))
            is_clear = last_chance = false;
        if (is_clear || (last_chance && (grid.evidence != GRID_NONE || count >= SEARCH_INTERVALS))) {
            begin_mode(tracker, grid);
            return 0;
        }
    }
    if (last_chance)
        return 1;
    tracker->wait_ns = period_wait_ns(tracker) + SECOND / 2;
    return 0;
}

/* ---- Fixed pacing ---- */

static bool departs_from(const struct grid_sum *sum, double period_ns, double share, double noise_ns) {
    return fabs(sum->time_ns - sum->refreshes * period_ns) > share * sum->time_ns + noise_ns;
}

static void measure(struct period_tracker *tracker, const struct grid_sum *sum) {
    struct grid *grid = &tracker->grid;
    struct grid_sum *earlier = &tracker->earlier, *recent = &tracker->recent;
    recent->time_ns += sum->time_ns;
    recent->refreshes += sum->refreshes;
    recent->error_ns += sum->error_ns;
    recent->count += sum->count;
    if (recent->time_ns >= MEASUREMENT_NS && recent->count > 0) {
        /* An exponentially weighted mean. The past is dropped at once when the rate has moved by too little for a new
         * mode. */
        bool has_moved = earlier->refreshes > 0 &&
                         departs_from(recent, earlier->time_ns / earlier->refreshes, 0.002, 3 * grid->tolerance_ns);
        double kept = has_moved ? 0 : 0.9;
        earlier->time_ns = kept * earlier->time_ns + recent->time_ns;
        earlier->refreshes = kept * earlier->refreshes + recent->refreshes;
        grid->tolerance_ns = grid_tolerance_ns(grid->period_ns, recent->error_ns / recent->count);
        *recent = (struct grid_sum){0};
    }
    grid->period_ns = (earlier->time_ns + recent->time_ns) / (earlier->refreshes + recent->refreshes);
}

/* The prefix in which steady intervals most outnumber the others (the peak of a cumulative sum). A change of rate can
 * only begin after this prefix. */
struct steady_prefix {
    size_t count;
    size_t short_count; /* of all the intervals, those that were too short to be steady */
};

static struct steady_prefix find_steady_prefix(const struct grid *grid, const struct frame_interval *intervals,
                                               size_t count) {
    struct steady_prefix prefix = {0};
    ptrdiff_t margin = 0, best_margin = 0;
    for (size_t i = 0; i < count; i++) {
        if (!grid_is_steady(grid, &intervals[i])) {
            margin--;
            prefix.short_count += grid_error_ns(grid, &intervals[i]) < 0;
        } else if (++margin >= best_margin) {
            best_margin = margin;
            prefix.count = i + 1;
        }
    }
    return prefix;
}

static void mark_explained(struct period_tracker *tracker) {
    tracker->unexplained_count = 0;
    tracker->unexplained_ns = 0;
}

static size_t settle_prefix(struct period_tracker *tracker, struct steady_prefix prefix) {
    const struct grid *grid = &tracker->grid;
    struct grid_sum sum = grid_sum_steady(grid, waiting(tracker), prefix.count);
    bool is_off_rate = departs_from(&sum, grid->period_ns, SAME_RATE / 2, 2 * grid->tolerance_ns);
    bool is_most = 2 * prefix.count >= waiting_count(tracker);
    /* Many short frames among steady ones may be the on-time frames of a finer grid. */
    bool is_often_short = prefix.count == waiting_count(tracker) && prefix.short_count >= 3 + prefix.count / 10;
    tracker->in_doubt = is_off_rate || is_often_short;
    if (!is_off_rate)
        measure(tracker, &sum);
    if (!is_off_rate && is_most)
        mark_explained(tracker);
    return prefix.count;
}

/* How well a window of intervals fits the current grid. */
struct fit {
    double steady_share;
    double faster_share;
    bool is_centred;    /* the steady intervals have the grid's period, and are not just near it */
    bool has_recovered; /* the last intervals are all steady */
};

static struct fit fit_of(const struct grid *grid, const struct frame_interval *intervals, size_t count) {
    struct grid_sum steady = {0};
    size_t faster = 0, run = 0;
    for (size_t i = 0; i < count; i++) {
        faster += intervals[i].interval_ns < 0.9 * intervals[i].hold * grid->period_ns;
        run = grid_is_steady(grid, &intervals[i]) ? run + 1 : 0;
        if (run > 0) {
            steady.time_ns += intervals[i].interval_ns;
            steady.refreshes += intervals[i].hold;
            steady.count++;
        }
    }
    bool is_centred = !departs_from(&steady, grid->period_ns, SAME_RATE, 2 * grid->tolerance_ns);
    return (struct fit){steady.count / (double)count, (double)faster / (double)count, is_centred,
                        is_centred && run >= GRID_MIN_INTERVALS};
}

/* Counts the recent intervals that were on time between two late ones. */
static size_t count_lone_steady(const struct period_tracker *tracker) {
    size_t count = min_count(tracker->intervals.count, HISTORY_INTERVALS), lone = 0;
    const struct frame_interval *intervals = latest(tracker, count);
    const struct grid *grid = &tracker->grid;
    for (size_t i = 1; i + 1 < count; i++)
        lone += grid_is_steady(grid, &intervals[i]) && grid_error_ns(grid, &intervals[i - 1]) > grid->period_ns / 2 &&
                grid_error_ns(grid, &intervals[i + 1]) > grid->period_ns / 2;
    return lone;
}

enum grid_test { GRID_HOLDS, GRID_UNPROVEN, GRID_REPLACED };

static enum grid_test test_grid(struct period_tracker *tracker, const struct frame_interval *intervals, size_t count) {
    struct grid *grid = &tracker->grid;
    struct grid found = find_grid(tracker, intervals, count);
    if (found.evidence != GRID_NONE && is_same_rate(found.period_ns, grid->period_ns)) {
        grid->tolerance_ns = found.tolerance_ns;
        return GRID_HOLDS;
    }

    struct fit fit = fit_of(grid, intervals, count);
    bool is_found = found.evidence == GRID_TIGHT || (found.evidence == GRID_LOCKED && count >= LOCK_INTERVALS);
    bool is_faster = is_found ? found.period_ns < grid->period_ns : fit.faster_share > 0.6;
    double aligned_share = grid_share_aligned(grid->period_ns, intervals, count);
    bool is_aligned = aligned_share >= 0.85;
    /* A slower display could not show a frame on time for this one, so a few such frames prove a load. */
    bool is_loaded = !is_faster && fit.is_centred && fit.steady_share >= (is_aligned ? 0.05 : 0.2);
    is_loaded |= !is_faster && is_aligned && count_lone_steady(tracker) >= LONE_STEADY_INTERVALS;
    /* So do frames that lie on this grid and on no slower one. */
    bool fits_best = is_aligned && !is_found && fit.steady_share < 0.05;
    if (is_aligned && found.evidence == GRID_TIGHT && !is_faster)
        fits_best = aligned_share > grid_share_aligned(found.period_ns, intervals, count) + 0.05;
    if (fit.has_recovered || is_loaded || fits_best)
        return GRID_HOLDS;

    double measured_ns = tracker->earlier.time_ns + tracker->recent.time_ns;
    bool may_be_overload = !is_faster && tracker->unexplained_ns < fmin(MAX_OVERLOAD_NS, 4 * measured_ns);
    if (!is_found && may_be_overload)
        return GRID_UNPROVEN;
    /* A display or a cap changes its rate by a large step. An uncapped program drifts from one level to the next. */
    if (grid->may_be_chance && found.may_be_chance && fabs(found.period_ns / grid->period_ns - 1) < 0.15) {
        tracker->prior.has_wandered = true;
        is_found = false;
    }
    begin_mode(tracker, is_found ? found : (struct grid){0});
    return GRID_REPLACED;
}

/* Decides between a new mode and late frames, and settles half of the waiting intervals. */
static size_t settle_doubt(struct period_tracker *tracker) {
    size_t count = waiting_count(tracker);
    double window_ns = total_ns(waiting(tracker), count);
    /* A slow or intermittent stream needs the evidence of intervals that could not wait. */
    size_t most = count + min_count(tracker->unexplained_count, tracker->first_waiting);
    while (count < most && (window_ns < MIN_CHANGE_NS || count < START_INTERVALS))
        window_ns += latest(tracker, ++count)->interval_ns;

    enum grid_test result = GRID_UNPROVEN;
    if ((window_ns >= MIN_CHANGE_NS && count >= GRID_MIN_INTERVALS) || count >= HISTORY_INTERVALS)
        result = test_grid(tracker, latest(tracker, count), count);

    /* The later half is looked at again with what follows it, in case a change begins there. */
    size_t settled = (waiting_count(tracker) + 1) / 2;
    tracker->in_doubt = false;
    if (result == GRID_UNPROVEN) {
        tracker->unexplained_count += settled;
        tracker->unexplained_ns += total_ns(waiting(tracker), settled);
    } else if (tracker->pacing == PACING_FIXED) {
        struct grid_sum sum = grid_sum_steady(&tracker->grid, waiting(tracker), settled);
        measure(tracker, &sum);
        mark_explained(tracker);
    }
    return settled;
}

static size_t review_fixed(struct period_tracker *tracker) {
    size_t count = waiting_count(tracker);
    if (!tracker->in_doubt) {
        struct steady_prefix prefix = find_steady_prefix(&tracker->grid, waiting(tracker), count);
        if (prefix.count > 0)
            return settle_prefix(tracker, prefix);
    }
    if (period_wait_ns(tracker) >= CHANGE_WAIT_NS || count < 3 || count >= PLENTY_INTERVALS)
        return settle_doubt(tracker);
    tracker->wait_ns = CHANGE_WAIT_NS;
    return 0;
}

/* ---- Free pacing ---- */

static struct interval_summary summarise(const struct frame_interval *intervals, size_t count) {
    int64_t sum_ns = 0, steps_ns = 0;
    for (size_t i = 1; i < count; i++) {
        sum_ns += intervals[i].refresh_ns;
        steps_ns += abs(intervals[i].refresh_ns - intervals[i - 1].refresh_ns);
    }
    return (struct interval_summary){(double)sum_ns / (double)count, (double)steps_ns / (double)count};
}

/* A search is costly, and seldom finds a grid in intervals that resemble those of the last failed search. */
static bool is_worth_searching(struct period_tracker *tracker, size_t count) {
    struct interval_summary summary = summarise(latest(tracker, count), count), last = tracker->searched;
    bool is_alike = fabs(summary.mean_ns - last.mean_ns) < 0.1 * last.mean_ns &&
                    fabs(summary.step_ns - last.step_ns) < 0.25 * last.step_ns;
    if (is_alike && !tracker->candidate_votes && tracker->skipped_searches++ < MAX_SKIPPED_SEARCHES)
        return false;
    tracker->searched = summary;
    tracker->skipped_searches = 0;
    return true;
}

/* A free stream looks like a grid by chance now and then, so weaker evidence must be seen more often in a row. */
static void search_for_grid(struct period_tracker *tracker, size_t count) {
    static const int votes[] = {[GRID_NONE] = 0, [GRID_LOOSE] = 1, [GRID_LOCKED] = 2, [GRID_TIGHT] = 3};
    static const int votes_needed = 6;
    struct grid found = find_grid(tracker, latest(tracker, count), count);
    if (found.evidence == GRID_NONE || !is_same_rate(found.period_ns, tracker->candidate_ns)) {
        tracker->candidate_ns = found.evidence == GRID_NONE ? 0 : found.period_ns;
        tracker->candidate_votes = 0;
    }
    tracker->candidate_votes += votes[found.evidence];
    if (tracker->candidate_votes >= votes_needed)
        begin_mode(tracker, found);
}

static size_t review_free(struct period_tracker *tracker) {
    size_t count = waiting_count(tracker);
    /* The last intervals stay until they have neighbours on both sides. */
    size_t settled = count - min_count(NEIGHBOURS / 2, count / 2);
    tracker->unsearched_count += settled;
    if (tracker->unsearched_count >= SEARCH_INTERVALS) {
        size_t unseen = min_count(tracker->unsearched_count + count - settled, tracker->intervals.count);
        size_t searched = min_count(unseen, 2 * START_INTERVALS);
        tracker->unsearched_count = 0;
        if (is_worth_searching(tracker, searched))
            search_for_grid(tracker, searched);
    }
    return settled;
}

int64_t period_neighbours_ns(const struct period_tracker *tracker, bool is_tracked) {
    return neighbours_median_ns(tracker->intervals.items, tracker->intervals.count, tracker->first_waiting, is_tracked);
}

/* ---- Any pacing ---- */

double period_guess_ns(const struct period_tracker *tracker) {
    if (tracker->pacing == PACING_FIXED)
        return tracker->grid.period_ns;
    return (double)neighbours_median_ns(tracker->intervals.items, tracker->intervals.count, tracker->intervals.count,
                                        0);
}

int64_t period_wait_ns(const struct period_tracker *tracker) {
    return tracker->wait_ns ? tracker->wait_ns : USUAL_WAIT_NS;
}

size_t period_review(struct period_tracker *tracker) {
    if (tracker->first_waiting > 4 * HISTORY_INTERVALS) {
        ARRAY_REMOVE(tracker->intervals, 0, tracker->first_waiting - HISTORY_INTERVALS);
        tracker->first_waiting = HISTORY_INTERVALS;
    }
    size_t settled = tracker->pacing == PACING_FIXED  ? review_fixed(tracker)
                     : tracker->pacing == PACING_FREE ? review_free(tracker)
                                                      : review_unknown(tracker);
    if (settled > 0)
        tracker->wait_ns = 0;
    return settled;
}

void period_free(struct period_tracker *tracker) {
    ARRAY_FREE(tracker->intervals);
    *tracker = (struct period_tracker){.prior = tracker->prior};
}
