/* What the verdicts of a stream add up to. docs/frames.md says what each counter holds. */
#pragma once

#include "analysis/frames/cycle_totals.h"
#include "analysis/frames/judge.h"
#include "base/array.h"

/* Names beyond the first TOTALS_MAX_OPS share one more entry, named "other". */
enum { TOTALS_MAX_OPS = 256 };

struct op_totals {
    const char *name;     /* borrowed from the frame or the totals that it came from */
    uint64_t frames;      /* timed frames */
    uint64_t late_frames; /* those of them that were late */
    uint64_t freezes;     /* freezes and handovers */
    uint64_t bytes;       /* on frames, freezes and handovers; stops at UINT64_MAX */
};

/* Recordings store these numbers. */
enum measure { MEASURE_BLIT, MEASURE_WAIT, MEASURE_WORK, MEASURE_INTERVAL, MEASURES };

extern const char *const MEASURE_NAMES[MEASURES];

int64_t frame_measure_ns(const struct frame *frame, enum measure measure);

/* A zeroed one is empty. */
struct totals {
    uint64_t frames;      /* all intervals, those of lost presents too */
    int64_t duration_ns;  /* their total time */
    uint64_t lost_frames; /* presents whose records were lost */
    uint64_t static_frames;
    uint64_t moving_frames;
    uint64_t timed_frames;
    uint64_t late_frames;
    uint64_t missed_refreshes;
    uint64_t late_by[4]; /* 1, 2, 3 to 5, and 6 or more refreshes */
    uint64_t early_frames;
    uint64_t freezes;
    int64_t freeze_ns;
    uint64_t freeze_by[4]; /* under 0.5 s, under 1 s, under 2 s, and longer */
    uint64_t handover_freezes;
    uint64_t gaps;
    int64_t worst_interval_ns;        /* of frames, freezes and handovers */
    uint64_t steady_frames;           /* timed frames that were judged by a refresh period */
    int64_t steady_ns, steady_due_ns; /* how long those took, and should have taken */
    uint64_t dropped_frames;          /* video frames that the program gave up */
    uint64_t due_frames;              /* those that had a due time */
    int64_t lateness_ns;              /* how long after it they came, in all */
    uint64_t past_due_frames;         /* those that came too long after it */
    int64_t worst_lateness_ns;
    ARRAY(struct op_totals) ops;                 /* in order of first appearance */
    struct distribution distributions[MEASURES]; /* of moving frames, freezes and gaps */
    struct distribution gpu;                     /* of the frames that have a GPU time */
    struct cycle_totals cycles;
};

void totals_add(struct totals *totals, const struct frame *frame);

/* Op names are matched by their text, so the two may come from different pools. Times stop at TIME_MAX. */
void totals_merge(struct totals *into, const struct totals *from);

/* 0 if they took no time. */
static inline double totals_average_fps(const struct totals *totals) {
    return totals->duration_ns ? (double)totals->frames * 1e9 / (double)totals->duration_ns : 0;
}

/* The video frames that were shown or given up, of which the drops are a share. */
static inline uint64_t totals_video_frames(const struct totals *totals) {
    uint64_t shown =
        totals->moving_frames + totals->static_frames + totals->freezes + totals->handover_freezes + totals->gaps;
    return (shown > totals->due_frames ? shown : totals->due_frames) + totals->dropped_frames;
}

/* Freezes in an hour of `duration_ns`; 0 if there was no time. */
static inline double totals_freezes_per_hour(const struct totals *totals) {
    return totals->duration_ns ? (double)totals->freezes * 3600e9 / (double)totals->duration_ns : 0;
}

/* Late cycles, less those that were only catching up. */
static inline uint64_t totals_overruns(const struct totals *totals) {
    return totals->late_frames > totals->cycles.catching_up ? totals->late_frames - totals->cycles.catching_up : 0;
}

/* Leaves `totals` empty. */
void totals_free(struct totals *totals);
