/* Why a frame was late: the part of its path with the most excess over on-time frames. */
#pragma once

#include "analysis/cause/baseline.h"

enum { CAUSE_MAX_VIA = 8, PEER_MAX_VIA = 4, CAUSE_MAX_ZONES = 8 };

struct via_step {
    struct thread_group thread_group;
    enum jd_wait wait;
    bool inferred;
    const struct stack *stack;
    const char *state; /* the wait as its program declared it, or null */
};

/* Why a cause is KIND_UNKNOWN. */
enum missing {
    MISSING_NOTHING,
    MISSING_DETAIL,  /* the recording does not hold this frame's events */
    MISSING_RECORDS, /* it does, but none cover the time */
    MISSING_CALL,    /* the thread was blocked where no wrapper saw it, and before anybody looked */
    MISSING_WAKER,   /* it was in a wait whose end no wrapper saw */
    MISSING_EXCESS,  /* nothing took longer than usual */
};

/* What another process did while the cause's thread waited for it. */
struct peer {
    const char *process; /* null if there was none, or it is not known */
    enum kind kind;      /* KIND_UNKNOWN if it was not recorded, or did no one thing; the rest is then empty */
    struct thread_group thread_group;
    enum jd_wait wait;
    const struct stack *stack;
    const char *text;
    uint8_t via_count;
    struct via_step via[PEER_MAX_VIA]; /* from the thread that answered on */
};

struct cause {
    enum kind kind;
    enum missing missing;
    struct thread_group thread_group;
    int64_t excess_ns;
    int64_t extra_work_ns; /* that a preempted thread also did, if it was much; `stack` is then that work's */
    const struct stack *stack;
    uint64_t unusual;                 /* as in struct culprit */
    enum jd_wait wait;                /* the call that it was in, if any */
    const char *text;                 /* its file, peer or command, or what held its CPU; may be null */
    const char *state;                /* as its program declared it, or null */
    const struct stack *kernel_stack; /* where it blocked; may be null */
    const char *op;                   /* of the frame, where that says what the work was; may be null */
    struct peer peer;
    uint8_t via_count, zone_count;
    struct via_step via[CAUSE_MAX_VIA]; /* from the presenting thread on */
    const char *zones[CAUSE_MAX_ZONES]; /* outermost first */
};

void find_cause(struct cause *cause, const struct walked_frame *frame, const struct baseline *baseline);

/* The wait of a link on the way to `step`. */
struct via_step via_step_of(const struct walked_frame *frame, int32_t link, const struct step *step);
