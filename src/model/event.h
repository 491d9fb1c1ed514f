/* A piece of evidence about one thread over a stretch of time. */
#pragma once

#include "model/catalog.h"
#include "wire/records.h"

/* Recordings store these numbers, so new ones go last. */
enum event_type {
    EVENT_USAGE,  /* what the kernel charged it with; `value` is CPU time in ns */
    EVENT_WAIT,   /* a wrapped call that may have blocked, as in struct jd_record_wait */
    EVENT_DRIVER, /* the same for a call into the graphics driver, which may hold other waits */
    /* Its stack at the end of a wait; or at work, with `value` the CPU time since the last such, apart from `object` ns
     * in a kernel that samples cannot see. */
    EVENT_SAMPLE,
    EVENT_SEEN,    /* its state as seen from outside; `value` is the thread that held the lock, if known */
    EVENT_ZONE,    /* `text` is the name, and `value` how many zones were open around it */
    EVENT_RELEASE, /* it let go of `object`, or wrote to it */
    EVENT_STOP,    /* the whole process stood still; `thread` is 0 */
    EVENT_PAUSE,   /* its runtime paused; `text` is the name, and `value` the generation */
    /* A state that its program declared: see model/declared.h. `text` is the name and `flags` the nature. In a wait,
     * `object` is the thread that woke it, or 0, and `value` how long before the end that was. */
    EVENT_DECLARED,
    /* Off its CPU, by perf: runnable, with `text` naming what held the CPU; or blocked, with its kernel stack, and
     * woken by the thread `object` or by the process `value`, which `text` names. */
    EVENT_OFF_CPU,
    EVENT_TYPES,
};

enum usage_count { USAGE_MINOR_FAULTS, USAGE_MAJOR_FAULTS, USAGE_BLOCKS, USAGE_PREEMPTIONS, USAGE_COUNTS };

/* Beside enum jd_wait_flag, for EVENT_SEEN and EVENT_OFF_CPU. */
enum seen_flag {
    SEEN_RUNNABLE = 1, /* on a CPU, or waiting for one */
    SEEN_FAULTING = 2, /* blocked outside any system call */
};

struct event {
    int64_t start_ns, end_ns;
    uint32_t image;
    uint32_t thread; /* its serial number in the image */
    uint8_t type;    /* an enum event_type */
    uint8_t wait;    /* an enum jd_wait */
    uint16_t flags;
    uint32_t counts[USAGE_COUNTS];
    uint64_t object, value;
    const struct stack *stack;
    const char *text; /* may be null */
};

static inline bool wait_is_in_driver(enum jd_wait wait) {
    return jd_wait_is_in_driver(wait);
}

/* Whether only another thread, or a timeout, can end it. */
static inline bool wait_is_on_thread(enum jd_wait wait) {
    return (wait >= JD_WAIT_MUTEX && wait <= JD_WAIT_START) || wait == JD_WAIT_INTERPRETER;
}

/* As in reports: "mutex", "read" and so on. */
const char *wait_name(enum jd_wait wait);
const char *source_name(enum jd_source source);
