/* The time that a fix of one cause would take out of a frame. */
#pragma once

#include "analysis/cause/costs.h"

struct excess {
    int64_t ns;                 /* on the critical path; 0 if there is none */
    uint64_t kind, role;        /* a step_kind_key, and a role_in */
    const struct stack *extent; /* the function that it lies in; null for any */
    bool is_whole_kind;         /* it lies in any thread and function, as a lack of CPU does */
    bool has_all_kinds;         /* on-time frames lack the function, so its waits and faults would go too */
    int64_t from_ns;            /* where it may begin, if that is before the frame; else 0 */
};

/* A job that lacked a CPU has two excesses. */
struct cause_excess {
    struct excess main, extra_work;
};

static inline bool kind_has_no_place(enum kind kind) {
    return kind == KIND_PREEMPTED || kind == KIND_STOPPED || kind == KIND_WAKE_LATENCY || kind == KIND_PAUSE;
}
