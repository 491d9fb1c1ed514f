#include "analysis/frames/distribution.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"

static double middle_ns(size_t bin) {
    if (bin < PAGE_BINS)
        return (double)bin;
    double width_ns = ldexp(1, (int)(bin / PAGE_BINS) - 1);
    return (double)(PAGE_BINS + bin % PAGE_BINS) * width_ns + (width_ns - 1) / 2;
}

void distribution_keep_worst(struct distribution *distribution, int64_t ns) {
    ns = clamp_ns(ns, 0, TIME_MAX);
    size_t count = distribution->worst_ns.count;
    if (count < DISTRIBUTION_MAX_WORST) {
        ARRAY_PUSH(distribution->worst_ns, ns);
        int64_t *heap = distribution->worst_ns.items;
        size_t place = count;
        for (; place && heap[(place - 1) / 2] > ns; place = (place - 1) / 2)
            heap[place] = heap[(place - 1) / 2];
        heap[place] = ns;
    } else if (ns > distribution->worst_ns.items[0]) {
        int64_t *heap = distribution->worst_ns.items;
        size_t place = 0;
        for (size_t child = 1; child < count; place = child, child = 2 * place + 1) {
            child += child + 1 < count && heap[child + 1] < heap[child];
            if (heap[child] >= ns)
                break;
            heap[place] = heap[child];
        }
        heap[place] = ns;
    }
}

void distribution_merge(struct distribution *into, const struct distribution *from) {
    for (size_t bin = 0; from->count && bin < DISTRIBUTION_BINS; bin++)
        if (distribution_bin(from, bin))
            distribution_add_to_bin(into, bin, distribution_bin(from, bin));
    ARRAY_EACH (ns, from->worst_ns)
        distribution_keep_worst(into, *ns);
    into->total_ns = min_ns(into->total_ns + from->total_ns, TIME_MAX);
    into->max_ns = max_ns(into->max_ns, from->max_ns);
}

void distribution_free(struct distribution *distribution) {
    for (size_t page = 0; page < DISTRIBUTION_PAGES; page++)
        free(distribution->pages[page]);
    ARRAY_FREE(distribution->worst_ns);
    *distribution = (struct distribution){0};
}

/* ---- Figures ---- */

/* Durations that are taken as equal. */
struct step {
    double ns;
    uint64_t count;
};

typedef ARRAY(struct step) step_array;

static int longest_first(const void *a, const void *b) {
    return COMPARE(((const struct step *)b)->ns, ((const struct step *)a)->ns);
}

/* Those that are known exactly, and then the rest by their bins. */
static step_array steps_from_longest(const struct distribution *distribution) {
    step_array steps = {0};
    ARRAY_EACH (ns, distribution->worst_ns)
        ARRAY_PUSH(steps, (struct step){(double)*ns, 1});
    ARRAY_SORT(steps, longest_first);
    double ceiling_ns = steps.count ? ARRAY_LAST(steps).ns : (double)distribution->max_ns;
    uint64_t to_skip = steps.count;
    for (size_t bin = DISTRIBUTION_BINS; bin--;) {
        uint64_t count = distribution_bin(distribution, bin);
        if (count > to_skip)
            ARRAY_PUSH(steps, (struct step){fmin(middle_ns(bin), ceiling_ns), count - to_skip});
        to_skip -= count < to_skip ? count : to_skip;
    }
    return steps;
}

/* Rank 0 is the longest. */
static double at_rank(const step_array *steps, uint64_t rank) {
    ARRAY_EACH (step, *steps) {
        if (rank < step->count)
            return step->ns;
        rank -= step->count;
    }
    return 0;
}

static double between_ranks(const step_array *steps, double rank) {
    double longer_ns = at_rank(steps, (uint64_t)rank);
    return longer_ns + (at_rank(steps, (uint64_t)rank + 1) - longer_ns) * (rank - floor(rank));
}

double distribution_percentile_ns(const struct distribution *distribution, double percent) {
    if (!distribution->count)
        return 0;
    step_array steps = steps_from_longest(distribution);
    double ns = between_ranks(&steps, (double)(distribution->count - 1) * (100 - percent) / 100);
    ARRAY_FREE(steps);
    return ns;
}

static double mean_of_longest(const step_array *steps, uint64_t count) {
    double sum_ns = 0;
    uint64_t left = count;
    ARRAY_EACH (step, *steps) {
        uint64_t taken = step->count < left ? step->count : left;
        sum_ns += step->ns * (double)taken;
        left -= taken;
    }
    return sum_ns / (double)count;
}

static double where_sum_reaches(const step_array *steps, double wanted_ns) {
    ARRAY_EACH (step, *steps) {
        wanted_ns -= step->ns * (double)step->count;
        if (wanted_ns <= 0)
            return step->ns;
    }
    return 0;
}

struct lows distribution_lows(const struct distribution *intervals, uint64_t one_in) {
    if (intervals->count < one_in)
        return (struct lows){.known = false};
    step_array steps = steps_from_longest(intervals);
    uint64_t worst_count = (intervals->count - 1) / one_in + 1;
    struct lows lows = {true, worst_count < intervals->worst_ns.count,
                        between_ranks(&steps, (double)(intervals->count - 1) / (double)one_in),
                        mean_of_longest(&steps, worst_count),
                        where_sum_reaches(&steps, (double)intervals->total_ns / (double)one_in)};
    ARRAY_FREE(steps);
    lows.known = lows.percentile_ns > 0 && lows.mean_of_worst_ns > 0 && lows.integral_ns > 0;
    return lows;
}
