/* The report as a short piece of Markdown, to paste into a bug report. */
#pragma once

#include <stdio.h>

#include "analysis/compare/grade.h"
#include "ui/text/redaction.h"

/* `redaction` has the reader's own names, and gains those that the report mentions. `limits` is null if there is no
 * gate. */
void print_report_markdown(FILE *out, const struct report *report, struct redaction *redaction,
                           const struct trial *trial, const struct limits *limits);
