/* Whether a run of frames is good enough. `judder soak` and the gate of `judder report` share it. */
#pragma once

#include "analysis/report.h"

#define USUAL_MAX_LATE_PCT 0.1
#define ANY_NUMBER_OF_FREEZES UINT64_MAX

/* Each is negative for no limit. */
struct video_limits {
    double max_past_due_pct, max_dropped_pct;
};

#define NO_VIDEO_LIMITS ((struct video_limits){-1, -1})

struct limits {
    double max_late_pct;  /* for the early share too */
    uint64_t max_freezes; /* gaps and an unfinished hang count as freezes */
    bool allow_unsteady;  /* grade even if the rate changed, or there was none */
    double max_gpu_ms;    /* for the 99th percentile; 0 for no limit */
    struct video_limits video;
};

/* The frames that are graded, and their circumstances. */
struct trial {
    const struct totals *totals;
    uint64_t rate_changes;
    double frame_hz;   /* the rate of its frames' grid, or else their average; 0 if not known */
    double ceiling_hz; /* the most that the display can do, by the program's facts; 0 if not known */
    int64_t hang_ns;   /* how long the program had been stalled at the end; 0 if it was not */
    bool has_cycles;
};

enum grade {
    GRADE_PASSED,

    GRADE_TOO_LATE,
    GRADE_TOO_EARLY,
    GRADE_UNPACED,
    GRADE_FROZE,
    GRADE_GPU_TOO_SLOW,
    GRADE_PAST_DUE,
    GRADE_DROPPED,

    /* No verdict */
    GRADE_NOTHING_TIMED,
    GRADE_RATE_CHANGED,
    GRADE_NEVER_STEADY,
    GRADE_NO_GPU_TIMES,
    GRADE_NO_DUE_TIMES,
};

static inline bool grade_is_verdict(enum grade grade) {
    return grade < GRADE_NOTHING_TIMED;
}

enum grade grade_trial(const struct trial *trial, const struct limits *limits);

struct trial trial_of_stream(const struct report *report, const struct stream_report *stream);

/* The facts that say how fast the display can go, best first; a null ends them. */
extern const char *const CEILING_FACTS[];

/* How many frames came for each that the display could show, if that is clearly over 1; otherwise 0. */
double trial_excess_pace(const struct trial *trial);

/* Whether frames came early more often than catching up after hitches explains, or came too fast throughout. */
bool trial_ran_ahead(const struct trial *trial);

static inline double trial_gpu_ms(const struct trial *trial) {
    return distribution_percentile_ns(&trial->totals->gpu, 99) / 1e6;
}

static inline uint64_t trial_freezes(const struct trial *trial) {
    return trial->totals->freezes + trial->totals->gaps + (trial->hang_ns > 0);
}

/* Whether an op's frames were late so much more often than the rest that it is hardly chance. */
bool op_stands_out(const struct totals *totals, const struct op_totals *op);
