/* The frame-time graph. */
#pragma once

#include "ui/top/chart.h"
#include "ui/top/terminal.h"

/* Its last row is the time axis. */
void draw_graph(const struct chart *chart, const char *noun, int zoom, int64_t now_ns, struct rows rows);
