#include "analysis/trace_log.h"

#include "base/units.h"

void trace_log_add(struct trace_log *log, const struct entry *entry) {
    struct trace_line line = {entry->time_ns, log->lines.count, entry->trace};
    struct numbers *words = &line.trace.words;
    words->values = words->count ? arena_copy(&log->arena, words->values, words->count * sizeof *words->values) : NULL;
    ARRAY_PUSH(log->lines, line);
}

static int by_time(const void *a, const void *b) {
    const struct trace_line *first = a;
    const struct trace_line *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void trace_log_sort(struct trace_log *log) {
    ARRAY_SORT(log->lines, by_time);
}

void trace_log_free(struct trace_log *log) {
    ARRAY_FREE(log->lines);
    arena_free(&log->arena);
    *log = (struct trace_log){0};
}
