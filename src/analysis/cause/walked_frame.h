/* A frame with its wait graph and its critical path. */
#pragma once

#include "analysis/graph/wait_graph.h"

/* A frame whose events are in. */
struct frame_evidence {
    const struct timelines *timelines; /* sorted */
    uint64_t presenter;                /* a thread_key */
    int64_t start_ns, end_ns, expected_ns;
    int64_t unkept_ns;      /* how much of the frame the recording holds no detail of */
    int64_t kept_before_ns; /* how long before its start the detail begins, as far as looking back may go */
    bool has_deadline;      /* it was judged by a refresh period, and not by its neighbours */
    int64_t period_ns;      /* that period, or their median; 0 if it is not known */
    bool is_cycle;          /* its waits for the next cycle lie outside it, so none is excused */
    int64_t wake_ns;        /* how long after its start a cycle began to run */
    uint32_t dropped;       /* video frames that the program gave up in it */
};

/* How much of the frame the dropped video frames would have filled. */
static inline int64_t dropped_ns(const struct frame_evidence *evidence) {
    double ns = (double)evidence->expected_ns * evidence->dropped;
    int64_t most_ns = evidence->end_ns - evidence->start_ns;
    return ns < (double)most_ns ? (int64_t)ns : most_ns;
}

struct walked_frame {
    struct frame_evidence evidence;
    struct wait_graph graph;
    struct path path;
    step_array own_steps; /* the path's, with each visit to other processes as one step: the wait that led there */
};

void walk_frame(struct walked_frame *frame, const struct frame_evidence *evidence);
void walked_frame_free(struct walked_frame *frame);

static inline struct thread_group thread_group_in(const struct walked_frame *frame, uint64_t thread) {
    const struct frame_evidence *evidence = &frame->evidence;
    return timelines_thread_group(evidence->timelines, thread, evidence->end_ns, process_of(evidence->presenter));
}

/* Threads with one start routine have one role, whatever their names: they are a pool. */
static inline uint64_t role_in(const struct walked_frame *frame, uint64_t thread) {
    struct thread_group group = thread_group_in(frame, thread);
    return hash_mix((uintptr_t)(group.routine ? group.routine : group.name), (uintptr_t)group.other_process);
}

/* Equal for steps that reports give one kind. */
static inline uint64_t step_kind_key(const struct step *step) {
    return hash_mix(step->kind, step->kind == KIND_WAKE_LATENCY ? 0 : (uintptr_t)step_state(step));
}
