/* What sets a stream's pace, from the critical paths of the frames whose detail was kept. */
#pragma once

#include "analysis/cause/pacing.h"

enum bottleneck {
    BOTTLENECK_UNKNOWN,
    BOTTLENECK_CPU,
    BOTTLENECK_GPU,
    BOTTLENECK_DISPLAY,
    BOTTLENECK_LIMITER,
    BOTTLENECK_DRIVER, /* the GPU or the display: with no GPU times, a wait in the driver may be for either */
    BOTTLENECKS,
};

/* For how much of a stream's time each set the pace. A zeroed one is empty. */
struct bottlenecks {
    int64_t ns[BOTTLENECKS];
    uint64_t frames;
    int64_t last_end_ns;
};

/* `gpu_ns` is the frame's GPU time, or 0. An on-time frame stands for those before it that have no detail. */
void bottlenecks_add(struct bottlenecks *bottlenecks, const struct walked_frame *frame,
                     const struct pacing_places *pacing, int64_t gpu_ns, bool is_on_time);
