/* Whether a new run is worse than an old one, and whether it is better. It does no I/O and draws no random numbers. */
#pragma once

#include "analysis/compare/cause_changes.h"
#include "analysis/compare/gpu_change.h"

/* A stream with fewer timed frames than this, in either run, is not compared. */
enum { COMPARE_LEAST_FRAMES = 100 };

/* The old run or the new run. A zeroed struct is ready for compared_run_add. */
struct compared_run {
    struct gpu_series gpu_series;
    const char *name;
    const struct report *report;
    struct map series;        /* by stream id */
    struct map screen_series; /* the same for times on screen */
    bool screen_counts;       /* towards the verdict */
};

/* An on_frame of struct analysis_options. */
void compared_run_add(void *run, const struct stream_report *stream, const struct frame *frame);
/* Its on_picture. */
void compared_run_add_picture(void *run, const struct stream_report *stream, const struct picture *picture);
void compared_run_free(struct compared_run *run);

enum obstacle { OBSTACLE_NONE, OBSTACLE_MISSING, OBSTACLE_SAMPLED, OBSTACLE_TOO_FEW };

/* To "did my fix help?". Only the outcome decides the exit status. */
enum answer {
    ANSWER_NONE,    /* nothing was compared */
    ANSWER_SAME,    /* every figure is about the same */
    ANSWER_UNCLEAR, /* some differ, by no more than chance explains */
    ANSWER_BETTER,  /* some are better, none is worse, and there is no new freeze and no final hang */
    ANSWER_WORSE,
    ANSWER_MIXED,
};

struct stream_pair {
    const struct stream_report *streams[RUNS]; /* one may be null */
    struct gpu_change gpu;
    enum obstacle obstacle; /* why nothing was compared, or OBSTACLE_NONE */
    enum run obstacle_run;
    struct metric metrics[METRICS];
    bool has_screen;                       /* both runs have enough times on screen */
    struct metric screen_metrics[METRICS]; /* of those, with holdups as the late ones */
    bool is_worse;
    bool hung;             /* the new run ended in a hang, and the old one did not */
    int64_t hang_ns[RUNS]; /* at each run's end, or 0 */
    bool has_new_freeze;   /* the new run froze more often, or for a new cause */
    struct time_lost time_lost;
    enum answer answer;
    cause_changes causes;
    bool is_left_out; /* of the outcome, since there is a picture beside it */
};

enum outcome { OUTCOME_NOT_WORSE, OUTCOME_WORSE, OUTCOME_NO_VERDICT };

struct comparison {
    const struct compared_run *runs;
    enum outcome outcome;
    enum answer answer;
    ARRAY(struct stream_pair) pairs; /* the first has the old run's longest stream, on which a verdict depends */
};

/* With a `stream_name`, other streams are left out. The result points into the runs and their reports. */
struct comparison compare_runs(const struct compared_run runs[RUNS], const char *stream_name);
void comparison_free(struct comparison *comparison);
