/* The time of day, which the stats file and the metrics are stamped with. */
#pragma once

#include <time.h>

#include "base/units.h"

static inline double unix_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + to_seconds(time.tv_nsec);
}
