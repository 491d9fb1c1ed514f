/* One frame as it is drawn: what each thread did in it, and the critical path across them. */
#pragma once

#include "analysis/explain.h"

struct lane_span {
    int64_t start_ns, end_ns;
    enum kind kind;
    enum jd_wait wait;
    const struct stack *stack;
    const char *text;  /* may be null */
    const char *state; /* as its program declared it, or null */
    uint64_t waker;    /* the thread that ended it, or 0 */
    bool inferred;     /* that wake was not seen */
    struct outsider outsider;
};

struct lane_zone {
    int64_t start_ns, end_ns;
    const char *name;
    uint32_t depth; /* 0 for the outermost */
};

/* Its spans are in time order, and apart. They and its zones are cut to the frame. */
struct lane {
    uint64_t thread; /* a thread_key */
    uint32_t tid;
    struct thread_group thread_group;
    ARRAY(struct lane_span) spans;
    ARRAY(struct lane_zone) zones;
};

struct lane_step {
    int64_t start_ns, end_ns;
    uint64_t thread;
    enum kind kind;
    const char *state;
    const struct stack *stack;
    bool is_pacing;
};

/* A zeroed one is empty. It points into the catalog, but not into the timeline. */
struct lanes {
    ARRAY(struct lane) threads; /* the process's own of which anything is known in the frame, and others on the path */
    ARRAY(struct lane_step) path; /* in time order; it covers the frame exactly */
};

struct lanes lanes_of_frame(const struct frame_evidence *evidence, const struct baseline *baseline);
void lanes_free(struct lanes *lanes);
