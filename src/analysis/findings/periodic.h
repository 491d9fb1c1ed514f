/* Tests whether a cause comes at a steady period. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/occurrences.h"

/* `hitches` are in order. `frame_ns` is the length of the stream's usual frame. */
bool find_periodic(const occurrence_array *hitches, int64_t frame_ns, struct periodic_finding *found);
