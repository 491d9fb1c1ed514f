/* Findings in plain words, and as JSON. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/advice.h"

/* A line for each finding about the stream, and one of advice. */
void print_findings(const struct printer *printer, const struct report *report, const struct stream_report *stream);

/* The first `most`, with no advice, and with only a few of those about a cause. */
void print_brief_findings(const struct printer *printer, const struct report *report,
                          const struct stream_report *stream, size_t most);

/* As in JSON. */
const char *finding_key(enum finding_kind kind);

const struct advice *advice_for_finding(const struct finding *finding);

/* A list of those of all streams. */
json_t *findings_json(const struct report *report);
