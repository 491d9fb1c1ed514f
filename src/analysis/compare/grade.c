#include "analysis/compare/grade.h"

#include <math.h>

#include "analysis/frames/verdict.h"
#include "base/units.h"

/* A display's rate wanders, and one that a user gives is rounded. */
static const double MOST_PACE = 1.05;
/* A program may present twice in a row as it changes screens. */
static const double STRAY_EARLY_FRAMES = 4;

const char *const CEILING_FACTS[] = {"idle_refresh_hz", "limit_refresh_rate_hz", NULL};

static bool exceeds(uint64_t part, uint64_t whole, double percent) {
    /* The margin keeps a share that is exactly at the limit within it, whichever way the limit was rounded. */
    return 100 * (double)part > percent * (double)whole * (1 + 1e-12);
}

double trial_excess_pace(const struct trial *trial) {
    const struct totals *totals = trial->totals;
    /* Frames at up to twice a given rate round to on time, so only their sum shows them. */
    double pace = totals->steady_due_ns >= SECOND && totals->steady_ns > 0
                      ? (double)totals->steady_due_ns / (double)totals->steady_ns
                      : 0;
    if (trial->ceiling_hz > 0)
        pace = fmax(pace, trial->frame_hz / trial->ceiling_hz);
    return pace > MOST_PACE ? pace : 0;
}

/* The most frames that a limiter may hurry through to make up for hitches. Totals hold only the longest handover and
 * the longest gap. */
static double frames_owed(const struct trial *trial) {
    const struct totals *totals = trial->totals;
    int64_t gap_ns = max_ns(totals->distributions[MEASURE_INTERVAL].max_ns, GAP_NS);
    double seconds = to_seconds(totals->freeze_ns) + (double)totals->gaps * to_seconds(gap_ns) +
                     (double)totals->handover_freezes * to_seconds(max_ns(totals->worst_interval_ns, FREEZE_NS));
    return (double)totals->missed_refreshes + seconds * trial->frame_hz;
}

bool trial_ran_ahead(const struct trial *trial) {
    double surplus = (double)trial->totals->early_frames - frames_owed(trial);
    return trial_excess_pace(trial) > 0 ||
           (surplus > STRAY_EARLY_FRAMES &&
            exceeds((uint64_t)surplus, trial->totals->timed_frames, USUAL_MAX_LATE_PCT));
}

enum grade grade_trial(const struct trial *trial, const struct limits *limits) {
    const struct totals *totals = trial->totals;
    /* A freeze is one at any rate, so it needs none of what follows. */
    if (trial_freezes(trial) > limits->max_freezes)
        return GRADE_FROZE;
    if (limits->max_gpu_ms > 0 && trial_gpu_ms(trial) > limits->max_gpu_ms)
        return GRADE_GPU_TOO_SLOW;
    /* Nor do a video's own due times. */
    const struct video_limits *video = &limits->video;
    if (video->max_past_due_pct >= 0 && exceeds(totals->past_due_frames, totals->due_frames, video->max_past_due_pct))
        return GRADE_PAST_DUE;
    if (video->max_dropped_pct >= 0 &&
        exceeds(totals->dropped_frames, totals_video_frames(totals), video->max_dropped_pct))
        return GRADE_DROPPED;
    if (!totals->timed_frames)
        return GRADE_NOTHING_TIMED;
    if (video->max_past_due_pct >= 0 && !totals->due_frames)
        return GRADE_NO_DUE_TIMES;
    if (!limits->allow_unsteady && trial->rate_changes)
        return GRADE_RATE_CHANGED;
    if (!limits->allow_unsteady && !totals->steady_frames)
        return GRADE_NEVER_STEADY;
    if (exceeds(totals->late_frames, totals->timed_frames, limits->max_late_pct))
        return GRADE_TOO_LATE;
    if (exceeds(totals->early_frames, totals->timed_frames, limits->max_late_pct))
        return GRADE_TOO_EARLY;
    if (trial_excess_pace(trial) > 0)
        return GRADE_UNPACED;
    return limits->max_gpu_ms > 0 && !totals->gpu.count ? GRADE_NO_GPU_TIMES : GRADE_PASSED;
}

static int64_t final_hang_ns(const struct report *report, const struct stream_report *stream) {
    int64_t hang_ns = 0;
    ARRAY_EACH (stall, report->stalls)
        if (stall->stream == stream->id && stall_is_hang(stall))
            hang_ns = stall->end_ns - stall->start_ns;
    return hang_ns;
}

struct trial trial_of_stream(const struct report *report, const struct stream_report *stream) {
    /* A cycle's deadline is its own, whatever the rate and the display. */
    if (stream_has_cycles(stream))
        return (struct trial){&stream->totals, .hang_ns = final_hang_ns(report, stream), .has_cycles = true};
    struct trial trial = {&stream->totals, stream->rate.change_count,
                          .frame_hz = stream->rate.pacing == PACING_FREE ? totals_average_fps(&stream->totals)
                                                                         : stream->rate.refresh_hz,
                          .hang_ns = final_hang_ns(report, stream)};
    for (const char *const *key = CEILING_FACTS; *key && trial.ceiling_hz == 0; key++) {
        const char *value = report_fact(report, *key);
        double hz = value ? strtod(value, NULL) : 0;
        trial.ceiling_hz = hz >= 1 ? hz : 0;
    }
    return trial;
}

bool op_stands_out(const struct totals *totals, const struct op_totals *op) {
    enum { LEAST_LATE = 3, LEAST_RATIO = 2, LEAST_DEVIATIONS = 3 };
    if (op->late_frames < LEAST_LATE || op->late_frames > op->frames || op->frames >= totals->timed_frames ||
        op->late_frames > totals->late_frames)
        return false;
    double with = (double)op->frames;
    double without = (double)(totals->timed_frames - op->frames);
    double share = (double)op->late_frames / with;
    double other_share = (double)(totals->late_frames - op->late_frames) / without;
    double overall = (double)totals->late_frames / (double)totals->timed_frames;
    double deviation = sqrt(overall * (1 - overall) * (1 / with + 1 / without));
    return share >= LEAST_RATIO * other_share && share - other_share >= LEAST_DEVIATIONS * deviation;
}
