/* Trace lines are written at once while they are few. The rest wait, like any other detail, for a hitch to want them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"

/* A line with long arguments counts as several. */
enum { LINES_PER_SECOND = 100, WORDS_PER_LINE = 8, BURST_LINES = 10000 };

/* A zeroed one is full. */
struct line_allowance {
    int64_t spent_until_ns;
};

static inline bool line_allowance_take(struct line_allowance *allowance, size_t word_count, int64_t now_ns) {
    const int64_t line_ns = SECOND / LINES_PER_SECOND;
    int64_t spent_until_ns =
        max_ns(allowance->spent_until_ns, now_ns) + line_ns * (int64_t)(1 + word_count / WORDS_PER_LINE);
    if (spent_until_ns > now_ns + BURST_LINES * line_ns)
        return false;
    allowance->spent_until_ns = spent_until_ns;
    return true;
}
