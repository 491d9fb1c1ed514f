/* A trace for Perfetto. docs/export.md lists its tracks. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

struct perfetto;

/* Sets the callbacks of `options`, through which it writes as the input is read. */
struct perfetto *perfetto_begin(FILE *out, struct analysis_options *options);

/* Writes the rest. It comes before the report's analysis is freed. */
void perfetto_end(struct perfetto *trace, const struct report *report);
void perfetto_free(struct perfetto *trace);
