/* Turns the programs' ticks into CLOCK_MONOTONIC, by interpolating between readings of both. */
#pragma once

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
    struct clock_anchor anchors[CLOCK_ANCHORS]; /* oldest first */
};

int64_t monotonic_ns(void);

/* The cycle counter, where the kernel trusts it. */
enum jd_clock best_clock(void);

/* Measures the rate of the ticks, which may take a millisecond. */
void tick_clock_start(struct tick_clock *clock, enum jd_clock kind);

/* Reads both clocks, and returns the time. Call it after copying records and before converting their ticks. */
int64_t tick_clock_update(struct tick_clock *clock);

/* The half of that which reads no clock. */
void tick_clock_add(struct tick_clock *clock, struct clock_anchor anchor);

/* Never later than the last update, nor below 0, whatever the ticks are. */
int64_t tick_clock_to_ns(const struct tick_clock *clock, uint64_t ticks);
