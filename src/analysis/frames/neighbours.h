/* The running median of frame intervals, by which frames are judged where there is no grid. */
#pragma once

#include "analysis/frames/grid.h"

enum { NEIGHBOURS = 16 }; /* half before an interval and half after it */

/* The median for one refresh of the intervals nearest to the place before `index`, leaving out `skipped` from there.
 * Of two middle values it takes the upper, so that the first frame of a slower run is not late. 0 with too few. */
int64_t neighbours_median_ns(const struct frame_interval *intervals, size_t total, size_t index, size_t skipped);
