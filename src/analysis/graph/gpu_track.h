/* The GPU as a track of the wait graph. It has intervals only where --gpu timed the program's work. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"

static inline uint64_t gpu_track_of(uint32_t process) {
    return thread_key(process, GPU_SERIAL);
}

/* Appends the work that overlaps the time between the two. Each interval has the stack of the call that submitted it.
 */
void find_gpu_intervals(interval_array *intervals, const struct timeline *timeline, int64_t start_ns, int64_t end_ns);

/* Leads a thread's waits in the graphics driver to the track, for as long as the GPU ran work that they outlasted. */
void link_gpu_waits(interval_array *intervals, const struct timeline *timeline);
