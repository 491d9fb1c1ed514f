/* Whether a new run is worse than an old one. It does no I/O and draws no random numbers. */
#pragma once

#include "analysis/compare/cause_changes.h"

/* A stream with fewer timed frames than this, in either run, is not compared. */
enum { COMPARE_LEAST_FRAMES = 100 };

/* The old run or the new run. A zeroed struct is ready for compared_run_add. */
struct compared_run {
    const char *name;
    const struct report *report;
    struct map series; /* by stream id */
};

/* An on_frame of struct analysis_options. */
void compared_run_add(void *run, const struct stream_report *stream, const struct frame *frame);
void compared_run_free(struct compared_run *run);

enum obstacle { OBSTACLE_NONE, OBSTACLE_MISSING, OBSTACLE_SAMPLED, OBSTACLE_TOO_FEW };

struct stream_pair {
    const struct stream_report *streams[RUNS]; /* one may be null */
    enum obstacle obstacle;                    /* why nothing was compared, or OBSTACLE_NONE */
    enum run obstacle_run;
    struct metric metrics[METRICS];
    bool is_worse;
    bool hung; /* the new run ended in a hang, and the old one did not */
    cause_changes causes;
};

enum outcome { OUTCOME_NOT_WORSE, OUTCOME_WORSE, OUTCOME_NO_VERDICT };

struct comparison {
    const struct compared_run *runs;
    enum outcome outcome;
    ARRAY(struct stream_pair) pairs; /* the first has the old run's longest stream, on which a verdict depends */
};

/* With a `stream_name`, other streams are left out. The result points into the runs and their reports. */
struct comparison compare_runs(const struct compared_run runs[RUNS], const char *stream_name);
void comparison_free(struct comparison *comparison);
