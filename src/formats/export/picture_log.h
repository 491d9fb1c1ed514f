/* One row for each picture whose fate is known. docs/export.md lists the columns. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

/* Sets the callback of `options`, through which it writes as the input is read. */
void picture_log_begin(FILE *out, struct analysis_options *options);
