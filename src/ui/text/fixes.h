/* What fixes would bring, as text and as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* "4 frames on time, 430 ms saved", or "4 more frames ..." for a gain that adds to others. */
void print_gain(const struct printer *printer, enum style style, const struct gain *gain, bool of_cycles,
                bool adds_to_others);

/* The stream's best fixes, each with its advice, and what would remain. */
void print_fixes(const struct printer *printer, const struct report *report, const struct stream_report *stream);

/* The first `most` of them, with advice for the first alone. */
void print_brief_fixes(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                       size_t most);

/* One line on what would remain. The stream must have fixes. */
void print_after_fixes(const struct printer *printer, const struct stream_report *stream);

/* The keys `name`, `first_ns`, `last_ns`, `loading` and `if_fixed` of a cause. */
json_t *group_outlook_json(const struct stream_report *stream, const struct group *group);

/* The keys `loading` and `fixes` of a stream. */
json_t *stream_outlook_json(const struct stream_report *stream);
