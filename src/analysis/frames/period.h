/* The period finder. Its goal is to tell, from the times of presents alone, how long a frame of this stream should
 * take, so that a late frame is not mistaken for a slower display, nor a slower display for many late frames.
 *
 * The method is online change-point detection with a fixed lag. grid.h estimates a period from a window of intervals.
 * This file keeps that period while new intervals fit it, refining it by a fading average. Intervals that do not fit
 * wait up to 2 s for their verdicts, because only what follows tells a burst from a change of rate:
 *
 *     ms    17 17 17 33 50 33 17 17 17        17 17 17 20 20 20 20 20 20 ...
 *                    \______/                          \_________________/
 *           the old grid returns: late        2 s on a grid of their own: 60 Hz became 50 Hz, and none is late
 *
 * A running median alone would not do: where most frames miss a refresh, it would take two refreshes for the period.
 * The median of the neighbours is used only where there is no grid, which is "free" pacing.
 *
 *     unknown --- a grid is found ---> fixed <--- searches agree on a grid --- free
 *        |                               '------- frames fit no grid ---------> ^
 *        '------- no grid within 3 s -------------------------------------------'
 *
 * An interval waits until a review settles it, which means that the interval can be judged. A review sees only the
 * intervals added before the review was due, so the result is the same live and from a file. A zeroed tracker knows
 * nothing yet. */
#pragma once

#include "analysis/frames/grid.h"
#include "analysis/frames/judge.h"
#include "base/array.h"
#include "base/units.h"

/* The mean of some intervals, and the mean difference from one to the next. */
struct interval_summary {
    double mean_ns, step_ns;
};

/* What is known of a stream beside its recent intervals. */
struct period_prior {
    double least_period_ns; /* a grid with a shorter period is dismissed as a coincidence */
    bool has_no_vsync;      /* so only a cap can make a grid */
    bool has_wandered;      /* from a grid that may be chance to another near it, so no such grid is trusted again */
};

struct period_tracker {
    enum pacing pacing;
    struct grid grid; /* while the pacing is fixed */
    uint64_t mode;    /* rises with each new pacing or rate */
    struct period_prior prior;

    ARRAY(struct frame_interval) intervals; /* some history, then those that wait */
    size_t first_waiting;
    int64_t wait_ns; /* the age of the first waiting interval at which it is reviewed; 0 for the usual */

    /* Fixed pacing */
    struct grid_sum earlier, recent; /* the measurement of the period */
    bool in_doubt;                   /* the last steady intervals hinted at another rate */
    size_t unexplained_count;        /* the intervals just before first_waiting that the grid did not explain */
    double unexplained_ns;

    /* Free pacing */
    size_t unsearched_count; /* intervals settled since the last search for a grid */
    double candidate_ns;     /* the period that the last searches agreed on */
    int candidate_votes;
    struct interval_summary searched; /* of the intervals of the last search */
    int skipped_searches;             /* since the last search */
};

static inline void period_add(struct period_tracker *tracker, int64_t interval_ns, uint32_t hold) {
    ARRAY_PUSH(tracker->intervals,
               (struct frame_interval){(double)interval_ns, (float)hold, (int32_t)((double)interval_ns / hold)});
}

/* How long after the first waiting interval the next review is due. */
int64_t period_wait_ns(const struct period_tracker *tracker);

/* Returns how many waiting intervals are to be judged now, by the pacing as it is on return. The caller passes each
 * with period_pass. After 0, the next review has a longer wait or another pacing. Once the pacing is known, an interval
 * must be waiting. Before, 1 means to give up on whatever has waited longest. */
size_t period_review(struct period_tracker *tracker);

static inline void period_pass(struct period_tracker *tracker) {
    tracker->first_waiting++;
}

/* The median time for one refresh among the neighbours of the first waiting interval, or, without `is_tracked`, of an
 * interval just before it. 0 with too few. */
int64_t period_neighbours_ns(const struct period_tracker *tracker, bool is_tracked);

/* The best guess at the time for one refresh after the last interval; 0 with no idea. */
double period_guess_ns(const struct period_tracker *tracker);

/* Leaves the tracker zeroed, but for its prior. */
void period_free(struct period_tracker *tracker);
