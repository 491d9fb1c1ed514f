/* Turns one thread's events into weighted samples, so that each moment of its time is counted once. */
#pragma once

#include "recorder/retain/profile_table.h"

/* A weighted sample, with when it was run up. Its `during` and `in_region` are yet to be found. */
struct timed_sample {
    struct weighted_sample weighted_sample;
    int64_t start_ns, end_ns;
    uint32_t process;
};

/* The weighted sample and its stack last only for the call. */
typedef void weighted_sample_callback(void *context, const struct timed_sample *dated);

/* Time off its CPU between two readings of its usage, which no wait has claimed so far. */
struct absence {
    int64_t start_ns, end_ns, ns;
    const struct raw_stack *stack; /* as seen from outside meanwhile, or null */
    uint8_t wait;
};

/* Set the first five members, and zero the rest. */
struct timesheet {
    const struct profiled_thread *profiled_thread;
    uint32_t process;
    struct stack_pool *pool;
    weighted_sample_callback *on_weighted_sample;
    void *context;

    int64_t read_ns;      /* when its usage was last read */
    int64_t unsampled_ns; /* CPU time that no sample stands for so far */
    int64_t runnable_ns;
    int64_t unread_ns[JD_WAITS];    /* in calls since that reading, which may not have blocked at all */
    int64_t stackless_ns[JD_WAITS]; /* blocked since the last stack of that kind of wait */
    int64_t wait_start_ns, wait_end_ns;
    ARRAY(struct absence) absences;
    struct absence sighting; /* the last */
};

bool timesheet_wants(const struct event *event);

/* For qsort: the order in which a thread's events must be added. */
int timesheet_order(const struct event *first, const struct event *second);

void timesheet_add(struct timesheet *sheet, const struct event *event, const struct raw_stack *stack);

/* The thread has ended: gives what is left, and frees the rest. */
void timesheet_close(struct timesheet *sheet);
