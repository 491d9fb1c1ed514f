/* One reason why a frame was late. */
#pragma once

#include "analysis/cause/culprit.h"
#include "analysis/frames/gpu_times.h"
#include "model/outsider.h"

enum { CAUSE_MAX_VIA = 8, PEER_MAX_VIA = 4, CAUSE_MAX_ZONES = 8 };

struct via_step {
    struct thread_group thread_group;
    enum jd_wait wait;
    bool inferred;
    const struct stack *stack;
    const char *state; /* the wait as its program declared it, or null */
    struct thread_group
        or_thread;  /* a second thread that fits an inferred wake as well; its name is null if none does */
    bool in_driver; /* the wait is inside a call of the graphics driver */
};

/* Why a cause is KIND_UNKNOWN. */
enum missing {
    MISSING_NOTHING,
    MISSING_DETAIL,  /* the recording does not hold this frame's events */
    MISSING_RECORDS, /* it does, but none cover the time */
    MISSING_CALL,    /* the thread was blocked where no wrapper saw it, and before anybody looked */
    MISSING_WAKER,   /* it was in a wait whose end no wrapper saw */
    MISSING_EXCESS,  /* nothing took longer than usual */
    MISSING_DROP,    /* likewise, in a frame that was late because video frames were dropped */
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
    uint64_t unusual;      /* as in struct culprit */
    bool vague;            /* likewise */
    uint8_t several_count; /* likewise */
    const struct stack *several[MAX_SEVERAL];
    uint32_t pooled_hitches; /* if not 0, the name rests on the samples of that many hitches */
    int64_t earlier_ns;      /* how long before the frame it began, in a thread that works ahead of the presenter */
    bool frame_cap;          /* it is a limiter that made the frame miss vsync */
    bool in_cycle;           /* its frame was a cycle */
    bool woke_late;          /* a cycle began late, and its path does not show why */
    bool called_late;        /* or the sound server had not yet called for it */
    bool after_fork;         /* the process had just forked, which is why it took page faults */
    bool made_drops;         /* no frame waited for it, but video frames were dropped meanwhile */
    enum jd_wait wait;       /* the call that it was in, if any */
    const char *text;        /* its file, peer or command, or what held its CPU; may be null */
    const char *state;       /* as its program declared it, or null */
    const struct stack *kernel_stack; /* where it blocked; may be null */
    const char *op;                   /* of the frame, where that says what the work was; may be null */
    struct peer peer;
    struct outsider outsider;
    uint32_t round_trips;      /* to its peer, if the wait was very many short ones; else 0. A group has its least. */
    bool some_lack_trips;      /* in a group: some of the hitches had too few round trips to count */
    bool on_gpu;               /* a wait in a present was for the GPU, and not for the display server */
    float slowdown;            /* if not 0, every function took that many times its usual time */
    int64_t submitted_ns;      /* of KIND_GPU: when the work was submitted */
    struct gpu_figures gpu;    /* and the times of the frame that it was for, which may be an earlier frame */
    struct outsider gpu_rival; /* another process that took the GPU at about that time, by DRM fdinfo */
    uint64_t evicted_bytes;    /* from the program's video memory, likewise */
    uint8_t via_count, zone_count;
    struct via_step via[CAUSE_MAX_VIA]; /* from the presenting thread on */
    const char *zones[CAUSE_MAX_ZONES]; /* outermost first */
};

/* Whether the GPU had more to do than usual. If not, a cause of KIND_GPU is a wait that other frames do not make. */
static inline bool cause_is_extra_gpu_work(const struct cause *cause) {
    return cause->kind == KIND_GPU && cause->gpu.busy_ns &&
           cause->gpu.busy_ns - cause->gpu.usual_ns >= cause->excess_ns / 2;
}
