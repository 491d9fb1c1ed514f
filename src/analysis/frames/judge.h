/* Judges the presents of one stream as they come, in bounded memory. docs/frames.md states the rules. */
#pragma once

#include "model/event.h"
#include "model/present.h"

enum pacing { PACING_UNKNOWN, PACING_FIXED, PACING_FREE, PACING_SAMPLED };

enum frame_class {
    FRAME_STATIC,  /* nothing moved at one of its ends, so it does not count */
    FRAME_LOST,    /* it spans presents whose records were lost */
    FRAME_UNTIMED, /* it moved, but there was nothing to judge it by */
    FRAME_ON_TIME,
    FRAME_EARLY,
    FRAME_LATE,
    FRAME_FREEZE,
    FRAME_HANDOVER,
    FRAME_GAP,
};

/* As in JSON: "on time", "late" and so on. */
const char *frame_class_name(enum frame_class class);

/* The interval between two presents, with its verdict. */
struct frame {
    uint64_t number; /* from 1, counting lost presents too */
    int64_t start_ns;
    struct present present; /* the one that ends it; its ops last only as long as the callback */
    enum frame_class class;
    enum pacing pacing;
    int32_t missed;      /* refreshes; negative when early */
    int64_t period_ns;   /* the refresh period, or the neighbours' median in a free stream; 0 when not known */
    int64_t expected_ns; /* how long it should have taken; 0 when not known */
    /* A cycle starts when it is due, or else when the one before it ends. */
    int64_t rest_ns;     /* between that end and its start */
    bool began_behind;   /* it was due before that end */
    bool is_catching_up; /* it is late only because the one before was */
};

static inline bool frame_is_hitch(const struct frame *frame) {
    return frame->class >= FRAME_LATE;
}

static inline int64_t frame_interval_ns(const struct frame *frame) {
    return frame->present.time_ns - frame->start_ns;
}

/* The moment at which a stream went from one rate, or none, to another. */
struct rate_change {
    int64_t time_ns;
    double from_hz, to_hz; /* 0 for free pacing */
};

enum { JUDGE_MAX_CHANGES = 32 };

struct rate {
    enum pacing pacing; /* the one last in force */
    double refresh_hz;  /* the one last in force; 0 unless fixed */
    bool given;         /* by the user or the program, not inferred */
    uint64_t change_count;
    struct rate_change changes[JUDGE_MAX_CHANGES]; /* the first ones */
};

typedef void frame_callback(void *context, const struct frame *frame);

struct judge;

/* `on_frame` gets every interval once, in order, as soon as its verdict is final. */
struct judge *judge_new(frame_callback *on_frame, void *context);
void judge_free(struct judge *judge);

/* Takes `hz` as true for the presents added from now on; 0 goes back to inferring it. */
void judge_set_refresh(struct judge *judge, double hz);

/* Says where the presents come from, which bounds the rates that can be inferred. */
void judge_set_source(struct judge *judge, enum jd_source source);

/* Says whether vsync is known to be off. Only a cap can then make a grid, so a grid takes more evidence. */
void judge_set_no_vsync(struct judge *judge, bool has_no_vsync);

/* A time before the last one's is taken as equal to it. */
void judge_add(struct judge *judge, const struct present *present);

/* Says that no present before `now_ns` is still to come, so that verdicts need not wait through a hang. It brings
 * verdicts sooner and never changes one: a recording is judged the same live and when it is read. */
void judge_advance(struct judge *judge, int64_t now_ns);

/* The stream has ended: gives the remaining verdicts. */
void judge_finish(struct judge *judge);

/* Gives the verdicts and the rate that judge_finish would, but leaves the judge as it is. */
void judge_peek(const struct judge *judge, frame_callback *on_frame, void *context, struct rate *rate);

/* The best guess so far at when the next frame is due after the last present; 0 with no idea. */
int64_t judge_expected_ns(const struct judge *judge);

const struct rate *judge_rate(const struct judge *judge);
