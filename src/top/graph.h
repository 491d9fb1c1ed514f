/* The frame-time graph. */
#pragma once

#include "top/history.h"
#include "top/terminal.h"

/* Its last row is the time axis. */
void draw_graph(const struct history *history, int zoom, int64_t now_ns, struct rows rows);
