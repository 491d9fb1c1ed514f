/* What a report says of a frame log, which has hitches but no causes. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* Follows the stream's name, in place of a verdict. */
void print_sampled(const struct printer *printer, const struct stream_report *stream);

/* The `most` hitches that lost most time. Prints nothing if there are none. */
void print_worst_hitches(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                         size_t most);

/* One line on the rows that were skipped, of which there must be some. */
void print_skipped_rows(const struct printer *printer, const struct log_summary *log);

void print_log_caveats(const struct printer *printer, const struct log_summary *log);

/* Judged by its name. A log of the whole system often has more frames of the compositor than of the game. */
bool is_compositor(const struct stream_report *stream);

/* ": the GPU took 38 ms, against 9.0 ms usually", if that explains a log's hitch. */
void print_gpu_reason(const struct printer *printer, const struct hitch *hitch);

/* A line on how many of a log's hitches that explains, if the log has GPU times. */
void print_gpu_share(const struct printer *printer, const struct stream_report *stream);
