/* The state of an analysis, shared by the files that take in entries and by settle.c, which explains frames once their
 * events are in. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/explain.h"
#include "analysis/findings/conditions.h"
#include "analysis/findings/findings.h"
#include "analysis/frames/secondary_window.h"
#include "analysis/stream_causes.h"

/* A frame that has its verdict, and waits for its events. */
struct pending_frame {
    struct hitch hitch;
    uint32_t presenter;
    const char *driver_op;
    bool has_deadline;
    int64_t period_ns;
    struct hitch_context context;
    uint32_t dropped;
};

struct stream {
    struct analysis *analysis;
    struct stream_report *report;
    uint32_t process;
    struct judge *judge; /* null once it has ended */
    uint64_t first_number, last_number;
    uint64_t known_through; /* the last present that any stored totals count */
    int64_t last_present_ns, judged_until_ns;
    int64_t usual_ns; /* what the last frame with a verdict should have taken */
    ARRAY(struct pending_frame) pending;
    struct baseline baseline;
    struct stream_causes causes;
    struct pace pace;
    struct window_history window;
    struct gpu_times gpu_times;
    struct sound_history sound;
    int64_t first_present_ns;
    struct episodes hitches;
    uint64_t explained_number;      /* of the last hitch that got its cause */
    struct digest_thread presenter; /* the thread that last presented */
    uint64_t presenter_key;
    struct totals earlier; /* from segments that the file no longer holds */
    bool sampled;          /* its rows are not frames */
    /* Of the timed frames in range: when the first began and the last ended, and what the last was judged by. */
    int64_t timed_from_ns, timed_until_ns, last_period_ns;
    enum pacing last_pacing;
    size_t open_stall;         /* 1 + its index in the report, or 0 */
    int64_t awaits_verdict_ns; /* the time of the last static present that ended a stall */
    bool has_static;           /* some present so far was static */
};

struct kept_window {
    int64_t start_ns, end_ns;
};

struct analysis {
    struct analysis_options options;
    struct catalog catalog;
    struct renames renames;
    struct arena results;
    struct report report;
    struct timelines timelines;
    struct digest digest;
    struct contenders contenders;
    struct machine_history machine;
    struct map streams;            /* by id */
    struct stream *last_presented; /* saves a look-up for most presents; may be null */
    ARRAY(struct stream *) active;
    struct window_list windows;     /* empty for a log, which names no threads */
    ARRAY(struct kept_window) kept; /* in order, and apart */
    ARRAY(struct event) stall_threads;
    struct explanation scratch;
    size_t traces_spared; /* how many lines were left when old ones were last forgotten */
    bool has_pauses;      /* a pause or their totals has come, so later totals are no news */
    bool has_start;       /* the report's start_ns is known, which in a log may well be 0 */
};

static inline bool has_range(const struct analysis *analysis) {
    return analysis->options.from_ns || analysis->options.to_ns;
}

static inline void note_start(struct analysis *analysis, int64_t time_ns) {
    if (!analysis->has_start)
        analysis->report.start_ns = time_ns;
    analysis->has_start = true;
}

/* Whether a span lies wholly in the range that was asked for. */
static inline bool is_in_range(const struct analysis *analysis, int64_t start_ns, int64_t end_ns) {
    const struct report *report = &analysis->report;
    return (!report->from_ns || start_ns - report->start_ns >= report->from_ns) &&
           (!report->to_ns || end_ns - report->start_ns <= report->to_ns);
}

/* A frame_callback for a stream. */
void take_verdict(void *stream, const struct frame *frame);

void note_kept(struct analysis *analysis, int64_t start_ns, int64_t end_ns);

/* All events up to `time_ns` are in: explains the frames that end by then, and forgets what no frame needs. */
void settle(struct analysis *analysis, int64_t time_ns);
