/* Marks, with what happened just before each, in words and as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* One sentence, with no end of line: the worst hitch before the mark, or that there was none. */
void print_mark_answer(const struct printer *printer, const struct report *report, const struct mark *mark);

/* The latest `most` marks, and then an empty line. Prints nothing if there are none. In brief, a mark has only its
 * worst hitch. */
void print_marks(const struct printer *printer, const struct report *report, size_t most, bool brief);

json_t *marks_json(const struct report *report);
