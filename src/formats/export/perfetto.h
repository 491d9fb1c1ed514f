/* A trace for Perfetto. docs/export.md lists its tracks. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

struct perfetto;

/* Returns a cause's sentence, which the caller frees. */
typedef char *cause_describer(const struct cause *cause);

/* Sets the callbacks of `options`, through which it writes as the input is read. */
struct perfetto *perfetto_begin(FILE *out, struct analysis_options *options, cause_describer *describe_cause);

/* Writes the rest. It comes before the report's analysis is freed. */
void perfetto_end(struct perfetto *trace, const struct report *report);

/* Short threads past the limit. */
uint64_t perfetto_threads_left_out(const struct perfetto *trace);
void perfetto_free(struct perfetto *trace);
