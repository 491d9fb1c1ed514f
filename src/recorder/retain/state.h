/* What retention.c and kept_streams.c share. */
#pragma once

#include "base/units.h"
#include "recorder/retain/retention.h"

/* How much of a run's end keeps its events. */
static const int64_t LAST_SECONDS_NS = 3 * SECOND;
/* Kept on each side of a frame or a mark. */
static const int64_t MARGIN_NS = 3 * MILLISECOND;

enum { PENDING_EVENTS_BYTES = 8 << 20 };

static inline void write_entry(void *retention, const struct entry *entry) {
    chunk_writer_write(&((struct retention *)retention)->chunk_writer, entry, NULL);
}

/* A program that is always late, and floods its rings too, must not fill the disk. */
static inline bool can_afford_detail(const struct retention *retention) {
    return range_is_all(retention->keep) ||
           !token_bucket_is_empty(retention->pending.events, EVENT_TOKEN_RATE, retention->now_ns);
}
