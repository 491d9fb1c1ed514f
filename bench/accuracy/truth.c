#include "truth.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <judder.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 16 };

static atomic_int schedstat_fds[MAX_THREADS], thread_count;

void measure_this_thread(void) {
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    if (fd < 0)
        err(1, "cannot measure the run delay: /proc/thread-self/schedstat");
    schedstat_fds[thread_count++] = fd;
}

static int64_t run_delay_ns(void) {
    int64_t sum_ns = 0;
    for (int index = 0; index < thread_count; index++) {
        char text[96] = "";
        if (schedstat_fds[index] && pread(schedstat_fds[index], text, sizeof text - 1, 0) > 0)
            sum_ns += strtoll(text + strcspn(text, " "), NULL, 10);
    }
    return sum_ns;
}

int64_t extra(const char *function, int64_t ns) {
    printf("extra %" PRId64 " %s %" PRId64 "\n", read_clock(CLOCK_MONOTONIC), function, ns);
    return ns;
}

void present(void) {
    const int64_t period_ns = 1000 * MS / REFRESH_HZ;
    int64_t tick_ns = (read_clock(CLOCK_MONOTONIC) / period_ns + 1) * period_ns;
    struct timespec tick = {tick_ns / (1000 * MS), tick_ns % (1000 * MS)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &tick, NULL)) {
    }
    jd_frame();
    printf("frame %" PRId64 " %" PRId64 "\n", read_clock(CLOCK_MONOTONIC), run_delay_ns());
}
