/* The mean critical path of a stream's frames, for a person and as JSON. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* For an error: ", numbered 7 to 90" if the program numbered the stream's frames itself, and else nothing. */
struct words own_numbers_words(const struct stream_report *stream);

/* "frame", "late frame" or "on-time frame" */
const char *chosen_noun(enum frame_choice choice);

/* The sum must have frames. Each table has up to `top` rows, and one more for the rest. */
void print_path(const struct printer *printer, const struct stream_report *stream, enum frame_choice choice,
                size_t top);

void print_path_json(FILE *out, const struct report *report, const struct stream_report *stream);
