#include "analysis/cause/gain.h"

#include "analysis/frames/verdict.h"
#include "base/units.h"

/* How a frame's length follows from its work. */
struct pacing_model {
    int64_t wait_ns; /* the frame's pacing waits */
    bool is_on_grid; /* they end at a refresh, so work that is a little too long costs a whole one */
    int64_t kept_ns; /* otherwise: how much of them a shorter frame would have too */
};

static struct pacing_model pacing_model_of(const struct walked_frame *frame, const struct baseline *baseline) {
    const struct frame_evidence *evidence = &frame->evidence;
    int64_t ns[PACING_SWAP + 1] = {0}, period_ns = evidence->period_ns;
    ARRAY_EACH (step, frame->own_steps)
        ns[step->interval ? pacing_role_of(&baseline->pacing, frame, step) : NOT_PACING] += step_ns(step);
    struct pacing_model model = {.wait_ns = min_ns(ns[PACING_LIMITER], evidence->expected_ns) +
                                            min_ns(ns[PACING_SWAP], evidence->expected_ns)};
    model.kept_ns =
        evidence->has_deadline ? min_ns(model.wait_ns, baseline_slack_ns(baseline, evidence)) : model.wait_ns;
    if (evidence->has_deadline && period_ns) {
        int64_t phase_ns = (evidence->end_ns - evidence->start_ns) % period_ns;
        model.is_on_grid = model.wait_ns > period_ns / 50 && min_ns(phase_ns, period_ns - phase_ns) < period_ns / 10;
    }
    return model;
}

static int64_t replayed_interval_ns(const struct frame_evidence *evidence, const struct pacing_model *model,
                                    int64_t gained_ns) {
    int64_t interval_ns = evidence->end_ns - evidence->start_ns, period_ns = evidence->period_ns;
    int64_t work_ns = max_ns(0, interval_ns - gained_ns - model->wait_ns);
    if (!model->is_on_grid)
        return max_ns(work_ns + model->kept_ns, evidence->expected_ns);
    /* Whole refreshes are taken off, so that the frame's jitter is not counted as a gain. */
    int64_t refreshes = max_ns((work_ns + period_ns - 1) / period_ns, evidence->expected_ns / period_ns);
    return interval_ns - max_ns(0, (interval_ns + period_ns / 2) / period_ns - refreshes) * period_ns;
}

static enum frame_class verdict_on(const struct frame_evidence *evidence, int64_t interval_ns) {
    if (evidence->is_cycle)
        return interval_ns > evidence->expected_ns ? FRAME_LATE : FRAME_ON_TIME;
    int64_t period_ns = evidence->period_ns;
    int64_t hold = period_ns ? (evidence->expected_ns + period_ns / 2) / period_ns : 1;
    struct frame frame = {.present = {.time_ns = interval_ns, .hold = (uint32_t)clamp_ns(hold, 1, PRESENT_MAX_HOLD)}};
    if (evidence->has_deadline && period_ns)
        verdict_fixed(&frame, (double)period_ns);
    else
        verdict_free(&frame, period_ns ? period_ns : evidence->expected_ns);
    return frame.class;
}

static bool is_freeze(enum frame_class class) {
    return class == FRAME_FREEZE || class == FRAME_GAP;
}

struct gains predict_gains(struct walked_frame *frame, enum frame_class class, const struct diagnosis *diagnosis,
                           const struct baseline *baseline, const struct joins *joins) {
    const struct frame_evidence *evidence = &frame->evidence;
    int64_t gained_ns[CAUSE_SETS], interval_ns = evidence->end_ns - evidence->start_ns;
    replay_frame(gained_ns, frame, diagnosis, baseline, joins);
    /* Such a cause is on no path. Without it, no frame would have been dropped. */
    if (diagnosis->first.cause.made_drops)
        gained_ns[1] = max_ns(interval_ns - evidence->expected_ns, 0);
    struct pacing_model model = pacing_model_of(frame, baseline);
    struct gains gains = {0};
    for (size_t set = 1; set < CAUSE_SETS; set++) {
        /* A late wake is known from the cycle's own record, and may have no interval in the graph. */
        if (set & 1 && (diagnosis->first.cause.woke_late || diagnosis->first.cause.called_late))
            gained_ns[set] += evidence->wake_ns;
        if (!gained_ns[set])
            continue;
        int64_t replayed_ns = min_ns(replayed_interval_ns(evidence, &model, gained_ns[set]), interval_ns);
        enum frame_class replayed = verdict_on(evidence, replayed_ns);
        bool is_on_time = replayed < FRAME_LATE;
        gains.of[set] =
            (struct gain){is_on_time, max_ns(0, interval_ns - (is_on_time ? evidence->expected_ns : replayed_ns)),
                          (class == FRAME_LATE) - (replayed == FRAME_LATE), is_freeze(class) && !is_freeze(replayed)};
    }
    return gains;
}

void gain_add(struct gain *sum, const struct gain *more) {
    *sum = (struct gain){sum->frames_on_time + more->frames_on_time, min_ns(sum->saved_ns + more->saved_ns, TIME_MAX),
                         sum->late_frames + more->late_frames, sum->freezes + more->freezes};
}
