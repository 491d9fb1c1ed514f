/* How fast each kind of detail may be written, so that no flood fills the disk or crowds out what names a cause. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/units.h"

struct quota {
    int64_t per_second, burst;
};

/* Trace lines are written at once while they are few. The rest wait, like any other detail, for a hitch to want them.
 */
#define PROMPT_LINE_QUOTA ((struct quota){100, 10000})
#define HELD_LINE_QUOTA ((struct quota){10000, 200000})
#define BRIEF_ZONE_QUOTA ((struct quota){10000, 200000})
/* Waits, wakes, stacks and the longer zones. */
#define EVENT_QUOTA ((struct quota){20000, 1000000})

enum { BRIEF_ZONE_NS = 100000 };

/* Whatever is spent takes up some of the future. A zeroed one is full. */
struct token_bucket {
    int64_t spent_until_ns;
};

static inline void token_bucket_spend(struct token_bucket *token_bucket, struct quota quota, int64_t units,
                                      int64_t now_ns) {
    token_bucket->spent_until_ns = max_ns(token_bucket->spent_until_ns, now_ns) + units * (SECOND / quota.per_second);
}

static inline bool token_bucket_is_overdrawn(struct token_bucket token_bucket, struct quota quota, int64_t now_ns) {
    return token_bucket.spent_until_ns > now_ns + quota.burst * (SECOND / quota.per_second);
}

/* Spends only what there is. */
static inline bool token_bucket_take(struct token_bucket *token_bucket, struct quota quota, int64_t units,
                                     int64_t now_ns) {
    struct token_bucket after = *token_bucket;
    token_bucket_spend(&after, quota, units, now_ns);
    if (token_bucket_is_overdrawn(after, quota, now_ns))
        return false;
    *token_bucket = after;
    return true;
}

/* A line with long arguments counts as several. */
static inline int64_t units_of_line(size_t word_count) {
    return 1 + (int64_t)word_count / 8;
}
