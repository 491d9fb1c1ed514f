/* control_loop HOW CYCLES: a loop of 1 kHz with 100 us of work, at a real-time priority if that is allowed.
 *
 * With "timer" it only sleeps, and with "marked" it also marks its cycles. It prints its CPU time outside the work for
 * each cycle, and what else its thread did once the loop had been found. */
#include <judder.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { PERIOD_NS = 1000000, WORK_NS = 100000, SETTLING_CYCLES = 8 };

static int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

/* As a real-time program does, so that a stack sample's signal finds its pages. */
static __attribute__((noinline)) void touch_stack(void) {
    volatile char room[64 << 10];
    for (size_t at = 0; at < sizeof room; at += 512)
        room[at] = 0;
}

/* These stand before the C library's, and so count the agent's calls too. */
static _Thread_local long allocator_calls;
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size), *__libc_realloc(void *old, size_t size);

void *malloc(size_t size) {
    return allocator_calls++, __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return allocator_calls++, __libc_calloc(count, size);
}

void *realloc(void *old, size_t size) {
    return allocator_calls++, __libc_realloc(old, size);
}

static long blocks(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    bool is_marked = !strcmp(words[1], "marked");
    long cycles = atol(words[2]), faults = 0, allocations = 0, earlier_blocks = 0;
    bool is_real_time = !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1});
    touch_stack();
    int64_t due_ns = clock_ns(CLOCK_MONOTONIC), cpu_ns = 0, work_ns = 0;
    for (long cycle = -SETTLING_CYCLES; cycle < cycles; cycle++) {
        if (!cycle) {
            faults = page_faults(), allocations = allocator_calls, earlier_blocks = blocks();
            cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), work_ns = 0;
        }
        due_ns += PERIOD_NS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due_ns / 1000000000, due_ns % 1000000000},
                        NULL);
        if (is_marked)
            jd_deadline_begin("loop", due_ns, due_ns + PERIOD_NS);
        int64_t start_ns = clock_ns(CLOCK_MONOTONIC), now_ns = start_ns;
        while (now_ns - start_ns < WORK_NS)
            now_ns = clock_ns(CLOCK_MONOTONIC);
        work_ns += now_ns - start_ns;
        if (is_marked)
            jd_deadline_end();
    }
    cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    faults = page_faults() - faults, allocations = allocator_calls - allocations;
    long extra_blocks = blocks() - earlier_blocks - cycles;
    printf("overhead_ns %.0f\nfaults %ld\nallocations %ld\nblocks %ld\nreal_time %d\n",
           (double)(cpu_ns - work_ns) / (double)cycles, faults, allocations, extra_blocks > 0 ? extra_blocks : 0,
           is_real_time);
}
