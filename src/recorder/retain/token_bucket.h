/* How fast each kind of detail may be written, so that no flood fills the disk or crowds out what names a cause. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"

struct token_rate {
    int64_t per_second, burst;
};

/* Trace lines are written at once while they are few. The rest wait, like any other detail, for a hitch to want them.
 */
#define PROMPT_LINE_TOKEN_RATE ((struct token_rate){100, 10000})
#define HELD_LINE_TOKEN_RATE ((struct token_rate){10000, 200000})
#define BRIEF_ZONE_TOKEN_RATE ((struct token_rate){10000, 200000})
/* Waits, wakes, stacks and the longer zones. */
#define EVENT_TOKEN_RATE ((struct token_rate){20000, 1000000})

enum { BRIEF_ZONE_NS = 100000 };

/* A token bucket: `per_second` tokens a second, at most `burst`. It is kept as the time at which it will be full again
 * (the generic cell rate algorithm). A zeroed one is full. */
struct token_bucket {
    int64_t full_at_ns;
};

static inline void token_bucket_spend(struct token_bucket *bucket, struct token_rate rate, int64_t units,
                                      int64_t now_ns) {
    bucket->full_at_ns = max_ns(bucket->full_at_ns, now_ns) + units * (SECOND / rate.per_second);
}

static inline bool token_bucket_is_empty(struct token_bucket bucket, struct token_rate rate, int64_t now_ns) {
    return bucket.full_at_ns > now_ns + rate.burst * (SECOND / rate.per_second);
}

/* Spends only what there is. */
static inline bool token_bucket_take(struct token_bucket *bucket, struct token_rate rate, int64_t units,
                                     int64_t now_ns) {
    struct token_bucket after = *bucket;
    token_bucket_spend(&after, rate, units, now_ns);
    if (token_bucket_is_empty(after, rate, now_ns))
        return false;
    *bucket = after;
    return true;
}

/* A line with long arguments counts as several. */
static inline int64_t units_of_line(size_t word_count) {
    return 1 + (int64_t)word_count / 8;
}
