/* Turns the programs' ticks into CLOCK_MONOTONIC, by linear interpolation between readings of both (anchors).
 *
 *     ticks   1000 ------ 2500 ------ 4000
 *     ns      7000 ------ 7500 ------ 8000
 *             anchor      a record    anchor
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/segment.h"

enum { CLOCK_ANCHORS = 2048 };

struct clock_anchor {
    uint64_t ticks;
    int64_t ns;
};

struct tick_clock {
    enum jd_clock kind;
    double ns_per_tick;
    size_t count;
    size_t rising_from;                         /* the anchors from this one on have rising ticks */
    struct clock_anchor anchors[CLOCK_ANCHORS]; /* oldest first */
};

int64_t monotonic_ns(void);

/* The cycle counter, where the kernel trusts it. */
enum jd_clock best_clock(void);

/* Measures the rate of the ticks, which may take a millisecond. */
void tick_clock_start(struct tick_clock *clock, enum jd_clock kind);

/* Reads both clocks, and returns the time. Call it after copying records and before converting their ticks. */
int64_t tick_clock_update(struct tick_clock *clock);

/* The ticks now. */
uint64_t tick_clock_ticks(const struct tick_clock *clock);

/* Adds a reading of both clocks, as tick_clock_update does after taking one. */
void tick_clock_add(struct tick_clock *clock, struct clock_anchor anchor);

/* Never later than the last update, nor below 0, whatever the ticks are. */
int64_t tick_clock_to_ns(const struct tick_clock *clock, uint64_t ticks);

/* The interval between two readings, within which ticks convert by one multiplication. A zeroed one holds none. */
struct tick_span {
    uint64_t first_ticks, ticks;
    int64_t first_ns;
    double ns_per_tick;
};

/* Converts, and makes `span` the interval that these ticks are in, unless the counter jumped there. */
int64_t tick_clock_find(const struct tick_clock *clock, uint64_t ticks, struct tick_span *span);

static inline bool tick_span_holds(const struct tick_span *span, uint64_t ticks) {
    return ticks - span->first_ticks < span->ticks;
}

static inline int64_t tick_span_convert(const struct tick_span *span, uint64_t ticks) {
    return span->first_ns + (int64_t)((double)(int64_t)(ticks - span->first_ticks) * span->ns_per_tick);
}

/* As tick_clock_to_ns, and quick for a series of ticks that lie close together. */
static inline int64_t tick_span_to_ns(struct tick_span *span, const struct tick_clock *clock, uint64_t ticks) {
    return tick_span_holds(span, ticks) ? tick_span_convert(span, ticks) : tick_clock_find(clock, ticks, span);
}
