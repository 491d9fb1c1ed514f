/* Bounds the memory of an analysis. */
#pragma once

#include "analysis/state.h"

/* Drops the events, trace lines and ended processes that no frame needs, given that all up to `time_ns` are in. */
void forget_events(struct analysis *analysis, int64_t time_ns);
