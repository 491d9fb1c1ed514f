/* The mean critical path of a stream's frames, for a person and as JSON. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* "frame", "late frame" or "on-time frame" */
const char *chosen_noun(enum frame_choice choice);

/* The sum must have frames. Each table has up to `top` rows, and one more for the rest. */
void print_path(const struct printer *printer, const struct stream_report *stream, enum frame_choice choice,
                size_t top);

void print_path_json(FILE *out, const struct report *report, const struct stream_report *stream);
