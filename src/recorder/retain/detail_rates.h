/* How fast each kind of detail may be written, so that no flood fills the disk or crowds out what names a cause. */
#pragma once

#include <stddef.h>

#include "base/token_bucket.h"

/* Trace lines are written at once while they are few. The rest wait, like any other detail, for a hitch to want them.
 */
#define PROMPT_LINE_TOKEN_RATE ((struct token_rate){100, 10000})
#define HELD_LINE_TOKEN_RATE ((struct token_rate){10000, 200000})
#define BRIEF_ZONE_TOKEN_RATE ((struct token_rate){10000, 200000})
/* Waits, wakes, stacks and the longer zones. */
#define EVENT_TOKEN_RATE ((struct token_rate){20000, 1000000})

enum { BRIEF_ZONE_NS = 100000 };

/* A line with long arguments counts as several. */
static inline int64_t units_of_line(size_t word_count) {
    return 1 + (int64_t)word_count / 8;
}
