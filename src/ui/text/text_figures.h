/* The figures under a verdict, as text. The report and soak share them. */
#pragma once

#include "analysis/compare/grade.h"
#include "ui/text/printer.h"

/* Begins a line with its label, in a column of its own. */
void print_label(const struct printer *printer, const char *label);

/* Lines on late frames, freezes and video timing, each only if there is something to say. */
void print_counts(const struct printer *printer, const struct totals *totals);

/* A table of each op's late share beside the overall one, after an empty line; nothing if there were no ops. */
void print_ops(const struct printer *printer, const struct totals *totals);

/* A line, if the loop ran ahead of its display. */
void print_pace_warning(const struct printer *printer, const struct trial *trial);

void print_stream_figures(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream);

/* Pauses and facts, which belong to no one stream. */
void print_run_figures(const struct printer *printer, const struct report *report);

/* "60.0 Hz", or "no fixed rate" for 0. */
void print_rate_words(const struct printer *printer, double hz);
