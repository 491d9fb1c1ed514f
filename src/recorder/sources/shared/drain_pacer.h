/* How soon to read a ring buffer again: before its busiest writer has filled a third of it. The pause shrinks at once,
 * and grows by half at a time. */
#pragma once

#include "base/units.h"

static const int64_t DRAIN_LONGEST_PAUSE_NS = 20 * MILLISECOND;

/* A zeroed one is ready. */
struct drain_pacer {
    int64_t drained_ns, pause_ns;
};

/* `bytes` is the most that one writer has written since the last call. Returns when to read next. */
static inline int64_t drain_pacer_next_ns(struct drain_pacer *pacer, size_t bytes, int64_t now_ns) {
    const int64_t shortest_ns = 2 * MILLISECOND, longest_ns = DRAIN_LONGEST_PAUSE_NS, target_bytes = 96 << 10;
    int64_t passed_ns = clamp_ns(now_ns - pacer->drained_ns, shortest_ns, 10 * SECOND);
    int64_t fitting_ns = passed_ns * target_bytes / (int64_t)(bytes + 1);
    pacer->drained_ns = now_ns;
    pacer->pause_ns = clamp_ns(min_ns(fitting_ns, pacer->pause_ns * 3 / 2), shortest_ns, longest_ns);
    return now_ns + pacer->pause_ns;
}
