/* The report as a short piece of Markdown, to paste into a bug report. */
#pragma once

#include <stdio.h>

#include "analysis/compare/grade.h"
#include "analysis/compare/screen_grade.h"
#include "ui/text/redaction.h"

/* Either set of limits is null if there is no such gate. */
struct gates {
    const struct trial *trial;
    const struct limits *limits;
    struct screen_grade screen_grade;
    const struct screen_limits *screen_limits;
};

/* `redaction` has the reader's own names, and gains those that the report mentions. */
void print_report_markdown(FILE *out, const struct report *report, struct redaction *redaction,
                           const struct gates *gates);
