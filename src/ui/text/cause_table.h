/* A stream's causes as a table: those of play, and then those of loading. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* It has about `most` rows. With room for MAX_GROUPS, each row also gets its gain and its advice. */
void print_cause_table(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                       size_t most);

/* Since the start of the run: "4.2 s", "1.5-6.2 s", "25:03-41:10" */
struct words when_words(const struct report *report, const struct hitch_sum *hitches);
