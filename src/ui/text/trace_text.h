/* Recorded trace lines as text. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* "[name]message", and a newline, with no styles. */
void print_trace_message(const struct printer *printer, const struct trace_entry *trace);

/* One line of `judder log`, timed in seconds from `start_ns`. */
void print_trace_line(const struct printer *printer, const struct trace_line *line, int64_t start_ns);

/* The lines inside a frame, after an empty line. Nothing if there are none. */
void print_frame_traces(const struct printer *printer, const struct report *report, const struct hitch *frame);
