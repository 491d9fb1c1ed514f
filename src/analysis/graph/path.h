/* The critical path: gives every nanosecond of a frame to one thread. docs/causes.md states the rules. */
#pragma once

#include "analysis/graph/interval.h"

enum { NO_LINK = -1 };

/* A wait that the path followed. From any step, the links lead back to the presenting thread. */
struct link {
    int32_t outer; /* the link that led to `thread`, or NO_LINK */
    uint64_t thread;
    const struct state_interval *wait;
    int32_t limit;    /* of this link and its outer ones, the latest wait with `only_during_wait`; or NO_LINK */
    int32_t crossing; /* of the same, the wait by which the path left the presenter's process; or NO_LINK */
    bool from_driver; /* this wait or an outer one is inside the graphics driver */
};

struct step {
    int64_t start_ns, end_ns;
    uint64_t thread; /* a thread_key */
    enum kind kind;
    const struct state_interval *interval; /* null where there was no evidence */
    int32_t link;                          /* the innermost wait that led here, or NO_LINK */
    /* If the link's thread had not yet begun that wait, the wait that it was in instead; or null. */
    const struct state_interval *earlier_wait;
};

typedef ARRAY(struct step) step_array;

/* A zeroed one is empty. */
struct path {
    step_array steps; /* from the end of the frame to its start */
    ARRAY(struct link) links;
};

/* The thread's last interval that starts before `time_ns`, or null. Within a walk, the time never goes up. */
typedef const struct state_interval *interval_finder(void *context, uint64_t thread, int64_t time_ns);

/* Replaces `path`. Whatever the intervals are, the steps cover the frame exactly. */
void path_walk(struct path *path, uint64_t presenter, int64_t start_ns, int64_t end_ns, interval_finder *find,
               void *context);

void path_free(struct path *path);

/* The link by which the path had left the presenter's process, or NO_LINK if the step lies within it. */
static inline int32_t step_crossing(const struct path *path, const struct step *step) {
    return step->link == NO_LINK ? NO_LINK : path->links.items[step->link].crossing;
}

/* The step as the presenter's own process sees it: time in another process is part of the wait that led there. */
struct step step_in_own_process(const struct path *path, const struct step *step);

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

/* Whether it is a declared wait that the host or a timeout ended. */
static inline bool step_lacks_guest_waker(const struct step *step) {
    return step_state(step) && step->kind == KIND_TIMEOUT && !step->interval->wake.thread;
}

static inline const struct stack *step_stack(const struct step *step) {
    return step->interval ? step->interval->stack : NULL;
}
