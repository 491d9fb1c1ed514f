/* The GPU times of a stream's recent frames, which arrive apart from the presents. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

enum { GPU_USUAL_FRAMES = 64 };

struct gpu_time {
    int64_t present_ns, busy_ns;
};

/* A frame's GPU time, and the median of the on-time frames before it. Each is 0 if it is not known. */
struct gpu_figures {
    int64_t busy_ns, usual_ns;
};

/* A zeroed one is empty. */
struct gpu_times {
    ARRAY(struct gpu_time) frames;        /* in order */
    int64_t on_time_ns[GPU_USUAL_FRAMES]; /* a ring */
    uint64_t on_time_count;
    int64_t blamed_ns; /* the present of the last frame that explained a hitch */
};

/* Returns false, and adds nothing, unless the time comes after the last. Frames before `needed_from_ns` may be dropped.
 */
bool gpu_times_add(struct gpu_times *times, struct gpu_time time, int64_t needed_from_ns);

/* Has the frame that ended at `present_ns` count toward the usual time. */
void gpu_times_learn(struct gpu_times *times, int64_t present_ns);

/* Of the frame that ended at `present_ns`; 0 if it is not known. */
int64_t gpu_times_busy_ns(const struct gpu_times *times, int64_t present_ns);

/* When the first frame with a GPU time ended, at or after `time_ns`; 0 if there is none. */
int64_t gpu_times_next_present(const struct gpu_times *times, int64_t time_ns);

struct gpu_figures gpu_times_figures(const struct gpu_times *times, int64_t present_ns);

/* For a log, which has no wait graph: the figures of the frame whose extra GPU time explains a hitch, or zeroes. The
 * CPU works ahead of the GPU, so that may be one of the few frames before. Hitches come in order, and each frame
 * explains at most one. */
struct gpu_figures gpu_times_blame(struct gpu_times *times, int64_t present_ns, int64_t lost_ns, int64_t expected_ns);
