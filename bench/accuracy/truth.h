/* What a scene does on purpose, and what it measures of itself. It prints these lines, which score.py holds judder to:
 *
 *     extra TIME_NS FUNCTION NS      the function took so much longer than usual, from that time
 *     frame TIME_NS RUN_DELAY_NS     a present, and how long all threads together have waited for a CPU so far
 */
#pragma once

#include <stdint.h>
#include <time.h>

#define MS INT64_C(1000000)

enum { REFRESH_HZ = 60 };

static inline int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

/* Counts the thread's own CPU time, so a slow or busy machine does the same work. */
__attribute__((always_inline)) static inline void compute(int64_t ns) {
    for (int64_t end_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns; read_clock(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
        for (volatile int step = 0; step < 30000; step++) {
        }
}

/* Adds the calling thread to those whose run delay is measured. */
void measure_this_thread(void);

/* Returns `ns`. */
int64_t extra(const char *function, int64_t ns);

/* Waits for the next refresh, as vsync would, and tells judder of the frame. */
void present(void);
