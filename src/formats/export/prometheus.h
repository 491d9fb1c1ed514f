/* Prometheus's text format, version 0.0.4. docs/services.md lists the metrics. */
#pragma once

#include <stdio.h>

#include "analysis/meter.h"

struct metrics_heading {
    const char *program;     /* a label of every series, so that several files can share a node_exporter */
    double started, updated; /* Unix times */
    bool ended;
};

/* `report` is from an analysis with `summary_only`. */
void print_metrics(FILE *out, const struct report *report, const struct meter *meter,
                   const struct metrics_heading *heading);
