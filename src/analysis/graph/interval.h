/* State intervals: the nodes of the wait graph. Each is a time in which one thread did one thing. */
#pragma once

#include "base/array.h"
#include "base/search.h"
#include "model/slice.h"

/* docs/causes.md says what each means. */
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
    KIND_GPU,
    KINDS,
};

/* An edge of the wait graph: it leads from a wait to the thread that ended the wait. */
struct wake {
    uint64_t thread; /* a thread_key; 0 if no thread is known to have ended the wait */
    int64_t time_ns;
    bool inferred;         /* the wake itself was not seen */
    bool only_during_wait; /* what the waker did before the wait began held nobody up, as with a lock's holder */
    uint64_t or_thread;    /* of an inferred wake: a second thread that fits as well as `thread` does; or 0 */
};

struct state_interval {
    int64_t start_ns, end_ns;
    enum kind kind; /* for a wait with a wake: how the time counts where the wake is not followed */
    enum activity activity;
    enum jd_wait wait;
    const struct stack *stack;
    const struct stack *kernel_stack;
    const char *text;  /* the file, peer or command, or what held the CPU; may be null */
    const char *state; /* as the program declared it, or null */
    uint64_t sync_object;
    int64_t wait_start_ns; /* a wait may be cut into several intervals; this is where the first starts */
    struct wake wake;
    bool self_timed; /* the thread waits for a clock or a device of its own accord: no thread has woken it so far */
    bool in_driver;

    /* The evidence. Each may be null. */
    const struct event *event;          /* the wrapped wait, or the /proc sample */
    const struct event *driver_call;    /* the call into the graphics driver that the thread was blocked inside */
    const struct event *enclosing_call; /* a wrapped call in which the thread worked */
    const struct event *off_cpu;        /* perf's account of the block */
    const struct event *outsider;       /* who took the CPU, or was at the other end; see model/outsider.h */
};

typedef ARRAY(struct state_interval) interval_array;

static inline const char *kind_name(enum kind kind) {
    static const char *const NAMES[KINDS] = {"unknown", "cpu",       "faults",       "preempted", "io",
                                             "sleep",   "oversleep", "timeout",      "child",     "present",
                                             "pause",   "stopped",   "wake latency", "gpu"};
    return NAMES[kind];
}

/* What reports call a kind. `state` is the name that the program declared, or null. */
static inline const char *kind_label(enum kind kind, const char *state) {
    return state && kind != KIND_WAKE_LATENCY ? state : kind_name(kind);
}

/* Whether the thread had work to do. */
static inline bool kind_is_active(enum kind kind) {
    return kind == KIND_CPU || kind == KIND_FAULTS || kind == KIND_PREEMPTED;
}

/* The call that a report names: the driver's, and not whatever the driver waited for inside it. */
static inline enum jd_wait outermost_wait(const struct state_interval *interval) {
    return interval->driver_call ? interval->driver_call->wait : interval->wait;
}

static inline bool is_in_wrapped_wait(const struct state_interval *interval) {
    return interval->event && interval->event->type == EVENT_WAIT;
}

/* The intervals that overlap the time between the two, as a view into the same array. */
static inline interval_array intervals_between(const interval_array *intervals, int64_t from_ns, int64_t until_ns) {
    size_t first = PARTITION_POINT(at, intervals->count, intervals->items[at].end_ns <= from_ns);
    size_t end = first;
    while (end < intervals->count && intervals->items[end].start_ns < until_ns)
        end++;
    return (interval_array){end > first ? intervals->items + first : NULL, end - first, 0};
}
