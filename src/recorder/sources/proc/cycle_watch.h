/* When the watchdog looks at a stream of cycles. It cannot wake for each cycle of a fast loop, so it looks at a
 * deadline some way ahead. Blocks that are too short to be met that way are left to early_sampling.h. */
#pragma once

#include "base/units.h"
#include "recorder/sources/shared/process.h"

/* The deadline of the cycle after the last one that was recorded. A loop that is catching up gets a whole period. */
static inline int64_t cycle_watch_due_ns(const struct live_stream *stream) {
    const int64_t grace_ns = 200 * MICROSECOND;
    return stream->last_ns + stream->cycle.period_ns + max_ns(stream->cycle.slack_ns, 0) + grace_ns;
}

/* A longer silence is more likely a pause than a late cycle. */
static inline bool cycle_watch_is_on(const struct live_stream *stream, int64_t now_ns) {
    return !stream->closed_ns && now_ns < cycle_watch_due_ns(stream) + SECOND / 2;
}

static inline int64_t cycle_watch_next_ns(const struct live_stream *stream, int64_t now_ns) {
    const int64_t period_ns = stream->cycle.period_ns, least_pause_ns = period_ns < 8 * MILLISECOND ? SECOND / 40 : 0;
    int64_t due_ns = cycle_watch_due_ns(stream);
    return due_ns + (max_ns(now_ns + least_pause_ns - due_ns, 0) + period_ns - 1) / period_ns * period_ns;
}
