/* What a zone costs the calling thread, beside the two reads of the cycle counter that it cannot do without.
 * Bursts of each are interleaved and the medians compared, so that a noisy machine affects both alike. */
#include <judder.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BURST = 2000, ROUNDS = 101, PAUSE_US = 10000 };
static const double MOST_RATIO = 1.25;

static volatile uint64_t sink;

static __attribute__((noinline, aligned(64))) void read_counter_twice(void) {
    for (int index = 0; index < BURST; index++) {
        sink = jd_cycles_();
        sink = jd_cycles_();
    }
}

static __attribute__((noinline, aligned(64))) void time_zones(void) {
    for (int index = 0; index < BURST; index++) {
        JD_ZONE("zone");
    }
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* The first burst warms the caches after the pause. */
static double ns_each(void (*burst)(void)) {
    burst();
    double start_ns = now_ns();
    burst();
    return (now_ns() - start_ns) / BURST;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

int main(void) {
    double floors[ROUNDS];
    double zones[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = ns_each(read_counter_twice);
        zones[round] = ns_each(time_zones);
        jd_frame();
        usleep(PAUSE_US);
    }
    if (!jd_thread_cursor_.block) {
        fputs("No zone was recorded by the inline path: run this under judder run, with a steady cycle counter.\n",
              stderr);
        return 2;
    }
    double ratio = median(zones) / median(floors);
    printf("a zone %.1f ns, two counter reads %.1f ns: %.2f times (at most %.2f)\n", median(zones), median(floors),
           ratio, MOST_RATIO);
    return ratio > MOST_RATIO;
}
