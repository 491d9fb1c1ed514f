/* judder's own frame log, written so that reading it gives the same totals. docs/logs.md lists its columns. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

struct frame_log;

/* Sets the callbacks of `options`, through which it writes as the input is read. */
struct frame_log *frame_log_begin(FILE *out, struct analysis_options *options);

/* Writes the last rows. It comes after analysis_finish, and before the analysis is freed. */
void frame_log_end(struct frame_log *log);
void frame_log_free(struct frame_log *log);
