#include "recorder/launch/clock.h"

#include <judder.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "recorder/launch/proc.h"
#include "wire/clock.h"

/* A counter that is off its rate by more than this between two readings has jumped, as it does in a suspend. */
static const double JUMP_SHARE = 0.01;
static const double JUMP_NS = 200e3;

int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

enum jd_clock best_clock(void) {
    char listed[256];
    proc_read(listed, sizeof listed, JD_CLOCK_LIST_PATH);
    return jd_cycles_are_steady(listed, getenv("JUDDER_CLOCK")) && jd_cycles_() ? JD_CLOCK_CYCLES : JD_CLOCK_MONOTONIC;
}

/* Takes the tightest of a few tries, since any one may be interrupted. */
static struct clock_anchor read_both(void) {
    struct clock_anchor best = {0, 0};
    uint64_t best_width = UINT64_MAX;
    for (int tries = 0; tries < 3; tries++) {
        uint64_t before = jd_cycles_();
        int64_t ns = monotonic_ns();
        uint64_t after = jd_cycles_();
        if (after - before < best_width) {
            best_width = after - before;
            best = (struct clock_anchor){before + best_width / 2, ns};
        }
    }
    return best;
}

void tick_clock_start(struct tick_clock *clock, enum jd_clock kind) {
    clock->kind = kind;
    clock->ns_per_tick = 1;
    clock->count = clock->rising_from = 0;
    tick_clock_update(clock);
    if (clock->kind == JD_CLOCK_CYCLES) {
        struct clock_anchor first = clock->anchors[0];
        nanosleep(&(struct timespec){0, MILLISECOND}, NULL);
        struct clock_anchor second = read_both();
        clock->ns_per_tick = (double)(second.ns - first.ns) / (double)(second.ticks - first.ticks);
    }
}

static double ns_between(const struct tick_clock *clock, uint64_t from_ticks, uint64_t to_ticks) {
    return (double)(int64_t)(to_ticks - from_ticks) * clock->ns_per_tick;
}

static double tolerance_ns(const struct clock_anchor *from, const struct clock_anchor *to) {
    return JUMP_NS + JUMP_SHARE * (double)(to->ns - from->ns);
}

static bool jumped(const struct tick_clock *clock, const struct clock_anchor *from, const struct clock_anchor *to) {
    double real_ns = (double)(to->ns - from->ns);
    return fabs(ns_between(clock, from->ticks, to->ticks) - real_ns) > tolerance_ns(from, to);
}

/* Drops every second anchor of the older half, but none beside a jump, and then the oldest if that was not enough. */
static void thin_out(struct tick_clock *clock) {
    struct clock_anchor *anchors = clock->anchors;
    size_t kept = 1;
    for (size_t index = 1; index < clock->count; index++) {
        if (index >= CLOCK_ANCHORS / 2 || index % 2 == 0 || jumped(clock, &anchors[kept - 1], &anchors[index]) ||
            jumped(clock, &anchors[index], &anchors[index + 1]))
            anchors[kept++] = anchors[index];
    }
    size_t excess = kept > CLOCK_ANCHORS * 7 / 8 ? kept - CLOCK_ANCHORS * 7 / 8 : 0;
    clock->count = kept - excess;
    memmove(anchors, anchors + excess, clock->count * sizeof *anchors);
    clock->rising_from = clock->count - 1;
    while (clock->rising_from && anchors[clock->rising_from - 1].ticks <= anchors[clock->rising_from].ticks)
        clock->rising_from--;
}

void tick_clock_add(struct tick_clock *clock, struct clock_anchor anchor) {
    if (clock->count == CLOCK_ANCHORS)
        thin_out(clock);
    if (clock->count && anchor.ticks < clock->anchors[clock->count - 1].ticks)
        clock->rising_from = clock->count;
    clock->anchors[clock->count++] = anchor;
}

int64_t tick_clock_update(struct tick_clock *clock) {
    int64_t now_ns = monotonic_ns();
    struct clock_anchor anchor =
        clock->kind == JD_CLOCK_CYCLES ? read_both() : (struct clock_anchor){(uint64_t)now_ns, now_ns};
    tick_clock_add(clock, anchor);
    return anchor.ns;
}

uint64_t tick_clock_ticks(const struct tick_clock *clock) {
    return clock->kind == JD_CLOCK_CYCLES ? jd_cycles_() : (uint64_t)monotonic_ns();
}

static int64_t offset_from(const struct tick_clock *clock, const struct clock_anchor *anchor, uint64_t ticks) {
    double ns = ns_between(clock, anchor->ticks, ticks);
    return anchor->ns + (int64_t)fmax(-(double)TIME_MAX, fmin(ns, (double)TIME_MAX));
}

/* The rate is only measured, so a time counted from one end of an interval may fall just past the other. */
static int64_t outside_by(const struct clock_anchor *from, const struct clock_anchor *to, int64_t ns) {
    return llabs(ns - clamp_ns(ns, from->ns, to->ns));
}

/* Skips the newest anchors that are plainly later than these ticks. */
static const struct clock_anchor *start_of_search(const struct tick_clock *clock, uint64_t ticks) {
    size_t low = clock->rising_from, high = clock->count - 1;
    if (ticks > clock->anchors[high].ticks)
        return &clock->anchors[low];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (clock->anchors[middle].ticks <= ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return &clock->anchors[high];
}

/* Ticks are mostly recent, and may repeat after a jump back, so the search goes from the newest. */
int64_t tick_clock_find(const struct tick_clock *clock, uint64_t ticks, struct tick_span *span) {
    const struct clock_anchor *newest = &clock->anchors[clock->count - 1];
    for (const struct clock_anchor *to = start_of_search(clock, ticks); to > clock->anchors; to--) {
        const struct clock_anchor *from = to - 1;
        bool between = ticks >= from->ticks && ticks <= to->ticks && to->ticks > from->ticks;
        if (to->ticks >= from->ticks && !between)
            continue;
        if (between && !jumped(clock, from, to)) {
            uint64_t length = to->ticks - from->ticks;
            *span = (struct tick_span){from->ticks, length, from->ns, (double)(to->ns - from->ns) / (double)length};
            return ticks == to->ticks ? to->ns : tick_span_convert(span, ticks);
        }
        /* Ticks from before the jump count on from the older anchor; later ticks count back from the newer. */
        int64_t before_ns = offset_from(clock, from, ticks);
        int64_t after_ns = offset_from(clock, to, ticks);
        int64_t likely_ns = outside_by(from, to, before_ns) <= outside_by(from, to, after_ns) ? before_ns : after_ns;
        if (between || (double)outside_by(from, to, likely_ns) <= tolerance_ns(from, to))
            return clamp_ns(likely_ns, from->ns, to->ns);
    }
    if (ticks > newest->ticks)
        return newest->ns;
    return clamp_ns(offset_from(clock, clock->anchors, ticks), 0, newest->ns);
}

int64_t tick_clock_to_ns(const struct tick_clock *clock, uint64_t ticks) {
    return tick_clock_find(clock, ticks, &(struct tick_span){0});
}
