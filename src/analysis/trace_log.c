#include "analysis/trace_log.h"

#include "base/search.h"
#include "base/units.h"

void trace_log_copy(struct trace_log *log, const struct trace_line *line) {
    ARRAY_PUSH(log->lines, (struct trace_line){line->time_ns, log->lines.count, line->trace});
    struct numbers *words = &ARRAY_LAST(log->lines).trace.words;
    words->values = words->count ? arena_copy(&log->arena, words->values, words->count * sizeof *words->values) : NULL;
}

void trace_log_add(struct trace_log *log, const struct entry *entry) {
    trace_log_copy(log, &(struct trace_line){entry->time_ns, .trace = entry->trace});
}

static int by_time(const void *a, const void *b) {
    const struct trace_line *first = a;
    const struct trace_line *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void trace_log_sort(struct trace_log *log) {
    if (log->sorted != log->lines.count)
        ARRAY_SORT(log->lines, by_time);
    log->sorted = log->lines.count;
}

size_t trace_log_find(const struct trace_log *log, int64_t time_ns) {
    return PARTITION_POINT(at, log->lines.count, log->lines.items[at].time_ns < time_ns);
}

void trace_log_free(struct trace_log *log) {
    ARRAY_FREE(log->lines);
    arena_free(&log->arena);
    *log = (struct trace_log){0};
}
