/* What sets a stream's pace: the CPU, the GPU, the display or its own limiter. */
#pragma once

#include "analysis/report.h"

struct stream_pace {
    enum bottleneck set_by; /* BOTTLENECK_UNKNOWN unless one did for half of the time */
    double share;           /* of that time, from 0 to 1 */
    double gpu_share;       /* of a median frame for which the GPU is busy; 0 if it is not known */
};

struct stream_pace stream_pace_of(const struct stream_report *stream);
