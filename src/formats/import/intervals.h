/* Makes presents of rows that give intervals. The times are their running sum, which is finer than most logs' clocks
 * and stays right when rows are missing. */
#pragma once

#include "formats/import/import.h"

/* Starts the stream so that its first row ends at `clock_ns`. Does nothing once it has a row. */
void intervals_anchor(struct log_stream *stream, int64_t clock_ns, int64_t interval_ns);

void intervals_add(struct import *import, struct log_stream *stream, const struct interval_row *row);

/* Passes on the rows that still wait, of all streams. */
void intervals_finish(struct import *import);

/* A log with no flag for dropped pictures gives them no times on the display. */
static inline enum fate fate_of_row(const struct interval_row *row, bool has_flag, bool is_said_dropped) {
    if (is_said_dropped)
        return FATE_DROPPED;
    return row->displayed_ns || row->fate.latency_ns ? FATE_SHOWN : has_flag ? FATE_UNKNOWN : FATE_DROPPED;
}
