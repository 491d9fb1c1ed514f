/* The report as JSON, as docs/reference.md describes it. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"

/* `gate` may be null, and is released. */
void print_report_json(FILE *out, const struct report *report, json_t *gate);

extern const char *const LATE_BY_KEYS[4], *const FREEZE_BY_KEYS[4];

json_t *cause_json(const struct cause *cause);
json_t *totals_json(const struct totals *totals, enum pacing pacing);
