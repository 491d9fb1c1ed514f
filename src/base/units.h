/* Time is counted in signed 64-bit nanoseconds everywhere. */
#pragma once

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

/* Readers refuse times and durations outside 0..TIME_MAX (73 years), so that a few can be added safely. */
#define TIME_MAX (INT64_C(1) << 61)

static inline int64_t min_ns(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_ns(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* How long two stretches of time have in common. */
static inline int64_t overlap_ns(int64_t start_ns, int64_t end_ns, int64_t other_start_ns, int64_t other_end_ns) {
    return max_ns(0, min_ns(end_ns, other_end_ns) - max_ns(start_ns, other_start_ns));
}

static inline int64_t clamp_ns(int64_t value, int64_t low, int64_t high) {
    return min_ns(max_ns(value, low), high);
}

static inline double to_ms(int64_t ns) {
    return (double)ns / 1e6;
}

static inline double to_seconds(int64_t ns) {
    return (double)ns / 1e9;
}

/* For qsort: -1, 0 or 1 as `a` is below, equal to or above `b`. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
