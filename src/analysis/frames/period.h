/* Follows the pacing of a stream, and says when each beat can be judged by it.
 *
 * A beat waits until a review settles it. A review sees only the beats added before it was due, so what it decides
 * does not depend on when it is run. A zeroed tracker knows nothing yet. */
#pragma once

#include "analysis/frames/grid.h"
#include "analysis/frames/judge.h"
#include "base/array.h"
#include "base/units.h"

/* The mean of some beats, and the mean difference from one to the next. */
struct beat_shape {
    double mean_ns, step_ns;
};

struct period_tracker {
    enum pacing pacing;
    struct grid grid; /* while the pacing is fixed */
    uint64_t mode;    /* rises with each new pacing or rate */

    double least_period_ns; /* a finer grid is taken for chance */

    ARRAY(struct beat) beats; /* some history, then those that wait */
    size_t first_waiting;
    int64_t wait_ns; /* the age of the first waiting beat at which it is reviewed; 0 for the usual */

    /* Fixed pacing */
    struct grid_sum earlier, recent; /* the measurement of the period */
    bool in_doubt;                   /* the last steady beats hinted at another rate */
    size_t unexplained_count;        /* the beats just before first_waiting that the grid did not explain */
    double unexplained_ns;

    /* Free pacing */
    size_t unsearched_count; /* beats settled since the last search for a grid */
    double candidate_ns;     /* the period that the last searches agreed on */
    int candidate_votes;
    struct beat_shape searched; /* of the beats of the last search */
    int skipped_searches;       /* since that one */
};

static inline void period_add(struct period_tracker *tracker, int64_t interval_ns, uint32_t hold) {
    ARRAY_PUSH(tracker->beats, (struct beat){(double)interval_ns, (float)hold, (int32_t)((double)interval_ns / hold)});
}

/* How long after the first waiting beat the next review is due. */
int64_t period_wait_ns(const struct period_tracker *tracker);

/* Returns how many waiting beats are to be judged now, by the pacing as it is on return. The caller passes each with
 * period_pass. After 0, the next review has a longer wait or another pacing.
 * Once the pacing is known, a beat must be waiting. Before, 1 means to give up on whatever has waited longest. */
size_t period_review(struct period_tracker *tracker);

static inline void period_pass(struct period_tracker *tracker) {
    tracker->first_waiting++;
}

/* The median time for one refresh among the neighbours of the first waiting beat, or, without `is_beat`, of an interval
 * just before it. 0 with too few. */
int64_t period_neighbours_ns(const struct period_tracker *tracker, bool is_beat);

/* The best guess at the time for one refresh after the last beat; 0 with no idea. */
double period_guess_ns(const struct period_tracker *tracker);

/* Leaves the tracker zeroed, but for its least period. */
void period_free(struct period_tracker *tracker);
