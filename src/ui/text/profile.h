/* What judder profile prints. */
#pragma once

#include "analysis/profile/profile_functions.h"
#include "analysis/report.h"
#include "ui/text/printer.h"

struct profile_view {
    bool tree, by_thread;
    bool late; /* hitches against on-time frames */
    bool off_cpu;
    bool all;   /* no branch of a tree is too small */
    size_t top; /* how many rows a table has at most */
};

/* The rows of a table, of one thread or with null of all, in the view's order. The caller frees the array. */
profile_function_array profile_rows(const struct report *report, const struct profile_view *view,
                                    const struct profile_thread *thread);

void print_profile(const struct printer *printer, const struct report *report, const struct profile_view *view);

/* The totals, the rate, and what the reader should know of them. */
void print_profile_foot(const struct printer *printer, const struct report *report, const struct profile_view *view);

void print_profile_json(FILE *out, const struct report *report, const struct profile_view *view);
