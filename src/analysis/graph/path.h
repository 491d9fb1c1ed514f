/* The critical path: gives every nanosecond of a frame to one thread. docs/causes.md states the rules. */
#pragma once

#include "base/array.h"
#include "model/event.h"

enum kind {
    KIND_UNKNOWN,
    KIND_CPU,
    KIND_FAULTS,
    KIND_PREEMPTED,
    KIND_IO,
    KIND_SLEEP,
    KIND_OVERSLEEP,
    KIND_TIMEOUT,
    KIND_CHILD,
    KIND_PRESENT,
    KIND_PAUSE,
    KIND_STOPPED,
    KIND_WAKE_LATENCY,
    KINDS,
};

const char *kind_name(enum kind kind);

/* What reports call a kind. `state` is the name that the program declared, or null. */
static inline const char *kind_label(enum kind kind, const char *state) {
    return state && kind != KIND_WAKE_LATENCY ? state : kind_name(kind);
}

/* A time in which one thread did one thing. */
struct state_interval {
    int64_t start_ns, end_ns;
    enum kind kind; /* for a wait that a thread ended: what it is if that thread cannot be followed */
    enum jd_wait wait;
    const struct stack *stack;
    const struct stack *kernel_stack;
    const char *text;
    const char *state; /* as its program declared it, or null */
    uint64_t object;
    uint32_t peer_pid;               /* the process at the other end, if known */
    const struct event *event;       /* the wait or the look that it comes from, or null */
    const struct event *driver_call; /* what it was blocked inside, or null */

    const struct event *enclosing_call; /* a wrapped call in which it worked, or null */
    const struct event *absence;        /* perf's account of the block, which may know the waker; or null */
    uint32_t waker;                     /* the thread that ended it, or 0 */
    int64_t release_ns;
    int64_t wait_start_ns;
    bool inferred;   /* the wake was not seen */
    bool is_lock;    /* the holder matters only for as long as the wait lasted */
    bool self_timed; /* its thread runs to a clock or a device, not at another thread's bidding */
    bool in_driver;
};

/* A wait on the way from the presenting thread. */
struct link {
    int32_t outer; /* an index, or -1 */
    uint32_t thread;
    const struct state_interval *wait;
    int32_t expires;  /* the link out from here whose lock wait began last, or -1 */
    bool from_driver; /* this wait or an outer one is inside the graphics driver */
};

struct step {
    int64_t start_ns, end_ns;
    uint32_t thread;
    enum kind kind;
    const struct state_interval *interval; /* null where there was none */
    int32_t link;                          /* the innermost wait that led here, or -1 */
    const struct state_interval
        *earlier_wait; /* what that link's thread was waiting in by then, if not yet in that; or null */
};

/* A zeroed one is empty. */
struct path {
    ARRAY(struct step) steps; /* from the end of the frame to its start */
    ARRAY(struct link) links;
};

/* The thread's last interval that starts before `time_ns`, or null. Within a walk, the time never goes up. */
typedef const struct state_interval *interval_finder(void *context, uint32_t thread, int64_t time_ns);

/* Replaces `path`. Whatever the intervals are, the steps cover the frame exactly. */
void path_walk(struct path *path, uint32_t presenter, int64_t start_ns, int64_t end_ns, interval_finder *find,
               void *context);

void path_free(struct path *path);

/* The wait of a link, as it was during a step that the link led to. */
static inline const struct state_interval *wait_during(const struct path *path, int32_t link, const struct step *step) {
    return link == step->link && step->earlier_wait ? step->earlier_wait : path->links.items[link].wait;
}

static inline int64_t step_ns(const struct step *step) {
    return step->end_ns - step->start_ns;
}

static inline const char *step_state(const struct step *step) {
    return step->interval ? step->interval->state : NULL;
}
