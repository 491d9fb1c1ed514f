/* Measures a display's rate by timing its swap. */
#include <errno.h>

#include "inprocess/writer/process.h"

enum { WARM_UP_SWAPS = 4, MOST_SWAPS = 256, FEWEST_SWAPS = 8, SHORTEST_PERIOD_NS = 200000 };

static uint64_t median_of(const uint64_t *intervals_ns, int count) {
    for (int index = 0;; index++) {
        int below = 0;
        int not_above = 0;
        for (int other = 0; other < count; other++) {
            below += intervals_ns[other] < intervals_ns[index];
            not_above += intervals_ns[other] <= intervals_ns[index];
        }
        if (below <= count / 2 && not_above > count / 2)
            return intervals_ns[index];
    }
}

int jd_measure_refresh(void (*swap)(void *context), void *context, double seconds, double *hz) {
    if (!swap || !hz || !(seconds > 0 && seconds <= 3600))
        return -EINVAL;
    /* The first swaps only fill the driver's queue, and return at once. */
    for (int index = 0; index < WARM_UP_SWAPS; index++)
        swap(context);
    uint64_t intervals_ns[MOST_SWAPS];
    uint64_t start_ns = jd_monotonic_ns();
    uint64_t last_ns = start_ns;
    int count = 0;
    while (count < FEWEST_SWAPS || (count < MOST_SWAPS && (double)(last_ns - start_ns) < seconds * 1e9)) {
        swap(context);
        uint64_t now_ns = jd_monotonic_ns();
        intervals_ns[count++] = now_ns - last_ns;
        last_ns = now_ns;
    }

    /* The mean of the intervals near the median: neighbours' jitter cancels in it, and missed refreshes stay out. */
    uint64_t median_ns = median_of(intervals_ns, count);
    uint64_t sum_ns = 0;
    int steady = 0;
    for (int index = 0; index < count; index++) {
        if (intervals_ns[index] >= median_ns - median_ns / 8 && intervals_ns[index] <= median_ns + median_ns / 8) {
            sum_ns += intervals_ns[index];
            steady++;
        }
    }
    if (median_ns < SHORTEST_PERIOD_NS || steady * 2 < count)
        return -EAGAIN;
    *hz = steady * 1e9 / (double)sum_ns;
    return 0;
}
