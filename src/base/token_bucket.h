/* A token bucket: `per_second` tokens a second, at most `burst`. It is kept as the time at which it will be full again
 * (the generic cell rate algorithm). */
#pragma once

#include <stdbool.h>

#include "base/units.h"

struct token_rate {
    int64_t per_second, burst;
};

/* A zeroed one is full. */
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
