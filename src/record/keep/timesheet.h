/* Turns one thread's events into expenses, so that each moment of its time is counted once. */
#pragma once

#include "record/keep/spending.h"

/* An expense, with when it was run up. Its `during` and `in_stretch` are yet to be found. */
struct dated_expense {
    struct expense expense;
    int64_t start_ns, end_ns;
    uint32_t image;
};

/* The expense and its stack last only for the call. */
typedef void expense_callback(void *context, const struct dated_expense *dated);

/* Time off its CPU between two readings of its usage, which no wait has claimed so far. */
struct absence {
    int64_t start_ns, end_ns, ns;
    const struct raw_stack *stack; /* as seen from outside meanwhile, or null */
    uint8_t wait;
};

/* Set the first five members, and zero the rest. */
struct timesheet {
    const struct spender *spender;
    uint32_t image;
    struct stack_pool *pool;
    expense_callback *on_expense;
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
