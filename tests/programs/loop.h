/* What the programs that tests record have in common. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that must stand in stacks under its own name. */
#ifdef __clang__
#define NAMED __attribute__((noinline, disable_tail_calls))
#else
#define NAMED __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define MS INT64_C(1000000)
#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(1)))

static inline int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static inline int64_t now_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static inline struct timespec to_timespec(int64_t ns) {
    struct timespec time = {(time_t)(ns / (1000 * MS)), (long)(ns % (1000 * MS))};
    return time;
}

/* How long the calling thread has waited for a CPU so far, by the kernel's count. Tests hold judder to this. */
static inline int64_t run_delay_ns(void) {
    char text[96] = "", *after_cpu_time;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    REQUIRE(!file || (fgets(text, sizeof text, file) && !fclose(file)));
    return strtoll(text, &after_cpu_time, 10) >= 0 ? strtoll(after_cpu_time, NULL, 10) : 0;
}

/* Counts the thread's own CPU time, so that a busy machine makes it longer but no less work. */
static inline void work_for(int64_t ns) {
    for (int64_t end_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns; read_clock(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (volatile int step = 0; step < 20000; step = step + 1) {
        }
}

/* Sleeps to the next multiple of the period, as vsync would. */
static inline void wait_for_tick(int64_t period_ns) {
    struct timespec tick = to_timespec((now_ns() / period_ns + 1) * period_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &tick, NULL)) {
    }
}
