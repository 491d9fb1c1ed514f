/* Turns presents into intervals, and queues each until the period tracker can say what to measure it against.
 *
 * All waiting is done by timers in stream time, which fire in order, and always before a later present is looked at.
 * So judge_advance only does sooner what the next judge_add or judge_finish would have done. */
#include "analysis/frames/judge.h"

#include "analysis/frames/cycle_verdict.h"
#include "analysis/frames/period.h"
#include "analysis/frames/verdict.h"
#include "base/memory.h"

#define NEVER INT64_MAX

/* A rate outside these is a mistake, and is taken as none. */
static const double MIN_GIVEN_HZ = 1e-3, MAX_GIVEN_HZ = 1e9;

/* 3 s at 2,700 fps. A faster stream gets its verdicts sooner. */
enum { MAX_QUEUED = 8192 };

struct judge {
    frame_callback *on_frame;
    void *context;
    struct rate rate;
    double given_hz;  /* in force; 0 when the period is inferred */
    double wanted_hz; /* in force from the next present */

    bool started;
    int64_t last_time_ns; /* of the last present that ended an interval, as are the next three */
    uint64_t last_number;
    uint32_t last_hold;
    bool last_moving;
    bool last_cycle_was_late;
    bool states_period; /* its cycles come with their true period, so any other is a change of rate */

    /* A static present after a moving one, until its successor shows whether the flag was dropped by accident. */
    bool has_lone_static;
    struct present lone_static;
    struct op lone_static_ops[PRESENT_MAX_OPS];

    ARRAY(struct frame) queue; /* the moving ones are FRAME_UNTIMED until they leave */
    ARRAY(struct op) queued_ops;
    int64_t review_ns; /* when the first queued frame must be looked at */
    struct period_tracker tracker;
    uint64_t reported_mode;
};

const char *frame_class_name(enum frame_class class) {
    static const char *const NAMES[] = {"static", "lost",   "untimed",  "on time", "early",
                                        "late",   "freeze", "handover", "gap"};
    return NAMES[class];
}

/* ---- The rate ---- */

static void begin_rate(struct judge *judge, int64_t time_ns, enum pacing pacing, double hz) {
    struct rate *rate = &judge->rate;
    /* To be told the rate that was inferred, or to infer the one that was told, is no change. */
    bool is_same = pacing == rate->pacing && __builtin_fabs(hz - rate->refresh_hz) <= 0.005 * hz;
    if (rate->pacing != PACING_UNKNOWN && judge->last_number > 0 && !is_same) {
        if (rate->change_count < JUDGE_MAX_CHANGES)
            rate->changes[rate->change_count] = (struct rate_change){time_ns, rate->refresh_hz, hz};
        rate->change_count++;
    }
    rate->pacing = pacing;
    rate->refresh_hz = hz;
    rate->given = judge->given_hz > 0;
}

static void follow_tracker(struct judge *judge) {
    const struct period_tracker *tracker = &judge->tracker;
    if (tracker->pacing == PACING_UNKNOWN)
        return;
    double hz = tracker->pacing == PACING_FIXED ? SECOND / tracker->grid.period_ns : 0;
    if (tracker->mode != judge->reported_mode)
        begin_rate(judge, judge->queue.items[0].start_ns, tracker->pacing, hz);
    judge->reported_mode = tracker->mode;
    judge->rate.refresh_hz = hz;
}

/* ---- The queue ---- */

static bool informs_period(const struct frame *frame) {
    return frame->class == FRAME_UNTIMED && frame_interval_ns(frame) < FREEZE_NS * frame->present.hold;
}

static void give_verdict(struct judge *judge, struct frame *frame) {
    const struct period_tracker *tracker = &judge->tracker;
    frame->pacing = judge->given_hz > 0 ? PACING_FIXED : tracker->pacing;
    if (frame->class == FRAME_UNTIMED) {
        if (frame->pacing == PACING_FIXED)
            verdict_fixed(frame, judge->given_hz > 0 ? SECOND / judge->given_hz : tracker->grid.period_ns);
        else if (frame->pacing == PACING_FREE)
            verdict_free(frame, period_neighbours_ns(tracker, informs_period(frame)));
        else
            verdict_unknown(frame);
    }
    judge->on_frame(judge->context, frame);
}

/* A freeze is one at any rate, but it waits for the first period so that its verdict can say what was expected. */
static bool must_wait(const struct judge *judge, const struct frame *frame) {
    if (frame->class != FRAME_UNTIMED || judge->given_hz > 0)
        return false;
    return informs_period(frame) || judge->tracker.pacing == PACING_UNKNOWN;
}

static void schedule_review(struct judge *judge) {
    judge->review_ns = NEVER;
    if (judge->queue.count > 0) {
        const struct frame *first = &judge->queue.items[0];
        judge->review_ns = first->present.time_ns + period_wait_ns(&judge->tracker);
    }
}

/* Gives the verdicts of the first `count` frames that had to wait, and of those among and after them that did not. */
static void release(struct judge *judge, size_t count) {
    size_t frames = 0, ops = 0;
    for (; frames < judge->queue.count; frames++) {
        struct frame *frame = &judge->queue.items[frames];
        bool is_tracked = informs_period(frame);
        if (is_tracked || must_wait(judge, frame)) {
            if (count == 0)
                break;
            count--;
        }
        frame->present.ops = frame->present.op_count ? judge->queued_ops.items + ops : NULL;
        ops += frame->present.op_count;
        give_verdict(judge, frame);
        if (is_tracked)
            period_pass(&judge->tracker);
    }
    if (frames > 0)
        ARRAY_REMOVE(judge->queue, 0, frames);
    if (ops > 0)
        ARRAY_REMOVE(judge->queued_ops, 0, ops);
}

static void review(struct judge *judge) {
    size_t count = period_review(&judge->tracker);
    follow_tracker(judge);
    release(judge, count);
    schedule_review(judge);
}

static void enqueue(struct judge *judge, const struct present *present, enum frame_class class) {
    ARRAY_RESERVE(judge->queue, judge->queue.count + 1);
    struct frame *frame = &judge->queue.items[judge->queue.count];
    frame->number = judge->last_number;
    frame->start_ns = judge->last_time_ns;
    frame->present = *present;
    frame->present.time_ns = clamp_ns(present->time_ns, judge->last_time_ns, TIME_MAX);
    frame->present.hold = (uint32_t)clamp_ns(present->hold, 1, PRESENT_MAX_HOLD);
    frame->class = class;
    frame->missed = 0;
    frame->period_ns = frame->expected_ns = 0;
    frame->rest_ns = 0;
    frame->began_behind = frame->is_catching_up = false;

    judge->last_time_ns = frame->present.time_ns;
    judge->last_hold = frame->present.hold;
    judge->last_moving = present->moving;
    if (judge->queue.count == 0 && !must_wait(judge, frame)) {
        give_verdict(judge, frame);
        return;
    }

    judge->queue.count++;
    for (size_t i = 0; i < present->op_count; i++)
        ARRAY_PUSH(judge->queued_ops, present->ops[i]);
    if (informs_period(frame))
        period_add(&judge->tracker, frame_interval_ns(frame), frame->present.hold);
    if (judge->queue.count == 1)
        schedule_review(judge);
    if (judge->queue.count == MAX_QUEUED)
        while (judge->queue.count > MAX_QUEUED / 2)
            review(judge);
}

/* ---- Which intervals count ---- */

static void end_interval(struct judge *judge, const struct present *present) {
    enum frame_class class = FRAME_UNTIMED;
    if (present->lost > 0)
        class = FRAME_LOST;
    else if (!judge->last_moving || !present->moving || present->idle)
        class = FRAME_STATIC;
    judge->last_number += 1 + (uint64_t)present->lost;
    enqueue(judge, present, class);
}

static void hold_lone_static(struct judge *judge, const struct present *present) {
    judge->has_lone_static = true;
    judge->lone_static = *present;
    judge->lone_static.time_ns = clamp_ns(present->time_ns, judge->last_time_ns, TIME_MAX);
    judge->lone_static.op_count = present->op_count < PRESENT_MAX_OPS ? present->op_count : PRESENT_MAX_OPS;
    for (size_t i = 0; i < judge->lone_static.op_count; i++)
        judge->lone_static_ops[i] = present->ops[i];
    judge->lone_static.ops = judge->lone_static_ops;
}

static void resolve_lone_static(struct judge *judge, bool was_moving) {
    judge->has_lone_static = false;
    if (was_moving) {
        judge->lone_static.moving = true;
        judge->lone_static.hold = judge->last_hold;
    }
    end_interval(judge, &judge->lone_static);
}

/* ---- Cycles ---- */

static void add_cycle(struct judge *judge, const struct present *present) {
    double hz = (double)SECOND / (double)present->cycle.period_ns;
    if (judge->states_period && hz != judge->rate.refresh_hz)
        begin_rate(judge, judge->last_time_ns, PACING_FIXED, hz);
    judge->rate.pacing = PACING_FIXED;
    judge->rate.refresh_hz = hz;
    judge->rate.given = true;

    judge->last_number += 1 + (uint64_t)present->lost;
    struct frame frame = {judge->last_number, judge->last_time_ns, .present = *present};
    frame.present.time_ns = judge->last_time_ns = clamp_ns(present->time_ns, judge->last_time_ns, TIME_MAX);
    verdict_cycle(&frame, judge->last_cycle_was_late);
    judge->last_cycle_was_late = frame.class == FRAME_LATE;
    judge->on_frame(judge->context, &frame);
}

/* ---- The interface ---- */

struct judge *judge_new(frame_callback *on_frame, void *context) {
    struct judge *judge = allocate(sizeof *judge);
    judge->on_frame = on_frame;
    judge->context = context;
    judge->review_ns = NEVER;
    judge->last_hold = 1;
    return judge;
}

void judge_free(struct judge *judge) {
    if (!judge)
        return;
    ARRAY_FREE(judge->queue);
    ARRAY_FREE(judge->queued_ops);
    period_free(&judge->tracker);
    free(judge);
}

static void apply_wanted_rate(struct judge *judge) {
    while (judge->queue.count > 0)
        review(judge);
    period_free(&judge->tracker);
    judge->reported_mode = 0;
    judge->given_hz = judge->wanted_hz;
    if (judge->given_hz > 0)
        begin_rate(judge, judge->last_time_ns, PACING_FIXED, judge->given_hz);
    else if (judge->last_number == 0)
        judge->rate = (struct rate){0};
}

void judge_set_source(struct judge *judge, enum jd_source source) {
    /* An uncapped game that yields for 1 ms a frame is very even, but has no deadline. A control loop may have. */
    static const double FASTEST_DISPLAY_HZ = 625;
    bool is_display = source != JD_SOURCE_API && source != JD_SOURCE_SYMBOL && source < JD_SOURCES;
    judge->states_period = source == JD_SOURCE_TIMER;
    judge->tracker.prior.least_period_ns = is_display ? SECOND / FASTEST_DISPLAY_HZ : 0;
}

void judge_set_no_vsync(struct judge *judge, bool has_no_vsync) {
    judge->tracker.prior.has_no_vsync = has_no_vsync;
}

void judge_set_refresh(struct judge *judge, double hz) {
    judge->wanted_hz = hz >= MIN_GIVEN_HZ && hz <= MAX_GIVEN_HZ ? hz : 0;
    /* Later, the timers that are due before the next present must fire first. */
    if (!judge->started)
        apply_wanted_rate(judge);
}

void judge_advance(struct judge *judge, int64_t now_ns) {
    for (;;) {
        int64_t lone_static_ns = judge->has_lone_static ? judge->lone_static.time_ns + LONE_STATIC_NS - 1 : NEVER;
        if (min_ns(lone_static_ns, judge->review_ns) >= now_ns)
            return;
        if (lone_static_ns <= judge->review_ns)
            resolve_lone_static(judge, false);
        else
            review(judge);
    }
}

void judge_add(struct judge *judge, const struct present *present) {
    if (!judge->started) {
        judge->started = true;
        judge->last_time_ns = clamp_ns(present->time_ns, 0, TIME_MAX);
        judge->last_hold = (uint32_t)clamp_ns(present->hold, 1, PRESENT_MAX_HOLD);
        judge->last_moving = present->moving;
        judge->last_number = present->lost;
        return;
    }
    if (present->cycle.period_ns > 0 && !judge->queue.count && !judge->has_lone_static) {
        add_cycle(judge, present);
        return;
    }
    if (judge->has_lone_static || judge->review_ns < present->time_ns)
        judge_advance(judge, present->time_ns);
    if (judge->has_lone_static)
        resolve_lone_static(judge, present->moving && present->lost == 0);
    if (judge->wanted_hz != judge->given_hz)
        apply_wanted_rate(judge);

    if (!present->moving && judge->last_moving && present->lost == 0)
        hold_lone_static(judge, present);
    else
        end_interval(judge, present);
}

void judge_finish(struct judge *judge) {
    judge_advance(judge, NEVER);
}

#define OWN_COPY(array)                                                                                            \
    ((array).items = (array).count ? memcpy(reallocate(NULL, (array).count, sizeof *(array).items), (array).items, \
                                            (array).count * sizeof *(array).items)                                 \
                                   : NULL,                                                                         \
     (array).capacity = (array).count)

void judge_peek(const struct judge *judge, frame_callback *on_frame, void *context, struct rate *rate) {
    struct judge *copy = allocate(sizeof *copy);
    *copy = *judge;
    copy->on_frame = on_frame;
    copy->context = context;
    OWN_COPY(copy->queue);
    OWN_COPY(copy->queued_ops);
    OWN_COPY(copy->tracker.intervals);
    judge_finish(copy);
    *rate = copy->rate;
    judge_free(copy);
}

int64_t judge_expected_ns(const struct judge *judge) {
    double period_ns = judge->wanted_hz > 0 ? SECOND / judge->wanted_hz : period_guess_ns(&judge->tracker);
    return (int64_t)(period_ns * judge->last_hold + 0.5);
}

const struct rate *judge_rate(const struct judge *judge) {
    return &judge->rate;
}
