/* How a series of durations is spread, in a few kilobytes however long it gets. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/units.h"

/* Each doubling of the duration is a page of equal bins, so a bin's middle is this close to all that it holds. */
#define DISTRIBUTION_ERROR_PCT 0.4
enum { PAGE_BITS = 7, PAGE_BINS = 1 << PAGE_BITS, DISTRIBUTION_PAGES = 56 };
enum { DISTRIBUTION_BINS = DISTRIBUTION_PAGES * PAGE_BINS, DISTRIBUTION_MAX_WORST = 1024 };

/* A zeroed one is empty. */
struct distribution {
    uint64_t count;
    int64_t total_ns, max_ns;
    uint64_t *pages[DISTRIBUTION_PAGES]; /* null where all the bins are empty */
    ARRAY(int64_t) worst_ns;             /* a heap, with the shortest first */
};

static inline size_t distribution_bin_of(int64_t ns) {
    if (ns < PAGE_BINS)
        return (size_t)ns;
    int shift = 63 - __builtin_clzll((uint64_t)ns) - PAGE_BITS;
    return (size_t)shift * PAGE_BINS + (size_t)(ns >> shift);
}

/* Also for reading a distribution back. Leaves the total and the maximum to the caller. */
static inline void distribution_add_to_bin(struct distribution *distribution, size_t bin, uint64_t count) {
    uint64_t **page = &distribution->pages[bin / PAGE_BINS];
    if (!*page)
        *page = allocate(PAGE_BINS * sizeof **page);
    (*page)[bin % PAGE_BINS] += count;
    distribution->count += count;
}

/* This runs four times for each frame. */
static inline void distribution_add(struct distribution *distribution, int64_t ns) {
    ns = clamp_ns(ns, 0, TIME_MAX);
    distribution_add_to_bin(distribution, distribution_bin_of(ns), 1);
    distribution->total_ns = min_ns(distribution->total_ns + ns, TIME_MAX);
    distribution->max_ns = max_ns(distribution->max_ns, ns);
}

/* Called beside distribution_add for every duration, it makes the figures of the longest ones exact. */
void distribution_keep_worst(struct distribution *distribution, int64_t ns);

static inline uint64_t distribution_bin(const struct distribution *distribution, size_t bin) {
    return distribution->pages[bin / PAGE_BINS] ? distribution->pages[bin / PAGE_BINS][bin % PAGE_BINS] : 0;
}

void distribution_merge(struct distribution *into, const struct distribution *from);
void distribution_free(struct distribution *distribution);

/* Interpolated at rank (count - 1) * percent / 100. It is 0 for an empty distribution. */
double distribution_percentile_ns(const struct distribution *distribution, double percent);

/* Three things that tools call a "1% low", as frame times. docs/frames.md defines them. */
struct lows {
    bool known; /* there are enough frames for the share to be a whole one */
    bool exact; /* or else within DISTRIBUTION_ERROR_PCT */
    double percentile_ns, mean_of_worst_ns, integral_ns;
};

/* `one_in` is 100 for the 1% lows, and 1000 for the 0.1% lows. */
struct lows distribution_lows(const struct distribution *intervals, uint64_t one_in);
