/* The report as JSON, as docs/reference.md describes it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analysis/report.h"

/* `gate` may be null, and is released. */
void print_report_json(FILE *out, const struct report *report, json_t *gate);

extern const char *const LATE_BY_KEYS[4], *const FREEZE_BY_KEYS[4];

json_t *cause_json(const struct cause *cause);
json_t *totals_json(const struct totals *totals, enum pacing pacing);

/* Makes jansson allocate through base/memory.h, so that building a value cannot fail. */
void json_prepare(void);

/* Prints the value and a newline, and releases it. */
void print_json(FILE *out, json_t *value);

/* A count, which JSON's integers hold up to 2^63. */
json_t *json_count(uint64_t count);
