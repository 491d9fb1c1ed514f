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
};

void trace_log_add(struct trace_log *log, const struct entry *entry);
void trace_log_sort(struct trace_log *log);

/* Leaves it empty. */
void trace_log_free(struct trace_log *log);
