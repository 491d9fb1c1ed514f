/* Findings in plain words, and as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* A line for each finding about the stream. */
void print_findings(const struct printer *printer, const struct report *report, const struct stream_report *stream);

/* A list of those of all streams. */
json_t *findings_json(const struct report *report);
