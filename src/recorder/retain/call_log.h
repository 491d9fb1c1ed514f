/* Sums the calls of each function by thread, and writes the sums as often as a token bucket of bytes permits. */
#pragma once

#include "recorder/retain/chunk_writer.h"
#include "recorder/retain/time_accounting.h"

/* A zeroed one is empty. */
struct call_log {
    ARRAY(struct logged_calls) rows;
    struct map places; /* 1 + the index of each */
    int64_t due_ns;
    bool has_left_out; /* some counts, for lack of room */
};

/* Takes a batch's counts. The time accounting must have had that batch. */
void call_log_add(struct call_log *log, struct time_accounting *accounting, const call_count_array *counts);

/* Writes the sums that have changed, if that is due. */
void call_log_write(struct call_log *log, struct chunk_writer *writer, int64_t now_ns, bool last);

/* For the opening of a segment: writes them all again, if the segments before it may be dropped. */
void call_log_repeat(struct call_log *log, struct chunk_writer *writer, int64_t start_ns, int64_t now_ns);

void call_log_free(struct call_log *log);
