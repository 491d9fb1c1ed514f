/* A stream of cycles in words and as JSON. Sound has dropouts, a loop has late cycles, and neither has a display. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* "cycle" or "frame" */
static inline const char *frame_noun(const struct stream_report *stream) {
    return stream_has_cycles(stream) ? "cycle" : "frame";
}

/* "312 µs", "-3.5 ms" */
struct words fine_duration_words(int64_t ns);

/* " ran 5,000 cycles of 1.0 ms: 41 late (0.82%), in 10 overruns", after the stream's name. */
void print_cycles_verdict(const struct printer *printer, const struct stream_report *stream, int64_t hang_ns);

/* Wake-up latency, work and slack, as a table. */
void print_cycles_figures(const struct printer *printer, const struct stream_report *stream);

/* The same of one cycle. */
void print_cycle(const struct printer *printer, const struct hitch *hitch);

/* Null, as JSON, for a picture's stream or frame. */
json_t *cycles_json(const struct stream_report *stream);
json_t *cycle_json(const struct hitch *hitch);
