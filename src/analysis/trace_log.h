/* The trace lines of a recording, still unformatted, gathered to be put in time order. */
#pragma once

#include "base/array.h"
#include "model/entry.h"

struct trace_line {
    int64_t time_ns;
    size_t order; /* in the file, which settles ties */
    struct trace_entry trace;
};

/* A zeroed one is empty. Its names belong to the reader's catalog. */
struct trace_log {
    ARRAY(struct trace_line) lines;
    struct arena arena;
    size_t sorted; /* how many were there when it was last sorted */
};

void trace_log_add(struct trace_log *log, const struct entry *entry);
void trace_log_copy(struct trace_log *log, const struct trace_line *line);
void trace_log_sort(struct trace_log *log);

/* The place of the first line from that time on, in a sorted log. */
size_t trace_log_find(const struct trace_log *log, int64_t time_ns);

/* Leaves it empty. */
void trace_log_free(struct trace_log *log);
