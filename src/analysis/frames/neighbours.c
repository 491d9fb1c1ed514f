#include "analysis/frames/neighbours.h"

#include "base/array.h"
#include "base/units.h"

typedef int32_t quad __attribute__((vector_size(4 * sizeof(int32_t))));

static inline quad quad_of(const struct frame_interval *intervals) {
    return (quad){intervals[0].refresh_ns, intervals[1].refresh_ns, intervals[2].refresh_ns, intervals[3].refresh_ns};
}

static inline quad rotated(quad values, int by) {
    return (quad){values[by % 4], values[(by + 1) % 4], values[(by + 2) % 4], values[(by + 3) % 4]};
}

/* For each of `values`, minus how many of `others` are below it. */
static inline quad count_below(quad values, quad others) {
    return (others < values) + (rotated(others, 1) < values) + (rotated(others, 2) < values) +
           (rotated(others, 3) < values);
}

/* The value at `rank` among two halves of NEIGHBOURS. This runs for every frame of a free stream, and counting ranks
 * has no branches to mispredict. */
static int32_t ranked_ns(const struct frame_interval *before, const struct frame_interval *after, int32_t rank) {
    const quad values[] = {quad_of(before), quad_of(before + 4), quad_of(after), quad_of(after + 4)};
    quad highest = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        quad below = count_below(values[i], values[0]) + count_below(values[i], values[1]) +
                     count_below(values[i], values[2]) + count_below(values[i], values[3]);
        quad low = values[i] & (below >= -rank);
        highest ^= (highest ^ low) & (low > highest);
    }
    return (int32_t)max_ns(max_ns(highest[0], highest[1]), max_ns(highest[2], highest[3]));
}

int64_t neighbours_median_ns(const struct frame_interval *intervals, size_t total, size_t index, size_t skipped) {
    size_t others = total - skipped;
    size_t count = others < NEIGHBOURS ? others : NEIGHBOURS;
    if (count < 3)
        return 0;
    size_t first = index < NEIGHBOURS / 2 ? 0 : index - NEIGHBOURS / 2;
    first = first < others - count ? first : others - count;
    if (count == NEIGHBOURS && first + NEIGHBOURS / 2 == index)
        return ranked_ns(intervals + first, intervals + index + skipped, NEIGHBOURS / 2);

    struct frame_interval nearest[NEIGHBOURS];
    for (size_t i = 0; i < NEIGHBOURS; i++)
        nearest[i].refresh_ns =
            i < count ? intervals[first + i + (first + i >= index ? skipped : 0)].refresh_ns : INT32_MAX;
    return ranked_ns(nearest, nearest + NEIGHBOURS / 2, (int32_t)count / 2);
}
