/* Keeps a timesheet for each live thread, and hands every event to the right one. */
#pragma once

#include "record/keep/timesheet.h"

/* Set the first three members, and zero the rest. */
struct payroll {
    struct stack_pool *pool;
    expense_callback *on_expense;
    void *context;

    struct map images, threads;
    struct map spenders;
    struct catalog names;
    ARRAY(struct entry) ended; /* in the last batch; perf may yet have samples of them */
    ARRAY(const struct item *) events;
};

void payroll_add(struct payroll *payroll, const struct batch *batch);

/* Null for a thread that it does not know. */
const struct spender *payroll_spender(struct payroll *payroll, uint32_t image, uint32_t serial);

/* Closes all timesheets. */
void payroll_finish(struct payroll *payroll);

/* No expense may be used after this. */
void payroll_free(struct payroll *payroll);
