/* Times short bursts of several kinds of work in turn, so that a noisy machine affects all alike.
 *
 *     PROGRAM THREADS ROUNDS [WORK]
 *
 * It prints each kind's median in ns, and then how often each was done. With WORK, only that kind is run. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BURST = 1000, MOST_ROUNDS = 2000, MOST_WORKS = 8, MOST_THREADS = 2, PAUSE_NS = 5000000 };

/* Defines a function that does `body` BURST times, with `index` counting. */
#define WORK(name, body)                                                   \
    static __attribute__((noinline, aligned(64))) void work_##name(void) { \
        for (int index = 0; index < BURST; index++) {                      \
            body;                                                          \
            __asm__ volatile("" ::: "memory");                             \
        }                                                                  \
    }
#define ROW(name) \
    { #name, work_##name }

struct work {
    const char *name;
    void (*burst)(void);
};

static struct {
    const struct work *works;
    int work_count, rounds;
    pthread_barrier_t together;
    double ns[MOST_WORKS][MOST_THREADS * MOST_ROUNDS];
} bursts;

static inline uint64_t read_counter(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static volatile uint64_t counter_sink;
static int unset_flag;

WORK(counter_read, counter_sink = read_counter())
WORK(flag_test, if (__builtin_expect(unset_flag, 0)) printf("%d", index))

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *run_rounds(void *first_place) {
    for (int round = 0; round < bursts.rounds; round++) {
        struct timespec pause = {0, bursts.work_count > 1 ? 2 * PAUSE_NS : PAUSE_NS};
        nanosleep(&pause, NULL);
        pthread_barrier_wait(&bursts.together);
        for (int work = 0; work < bursts.work_count; work++) {
            bursts.works[work].burst(); /* warms the caches */
            double start_ns = now_ns();
            bursts.works[work].burst();
            bursts.ns[work][*(const int *)first_place + round] = (now_ns() - start_ns) / BURST;
        }
    }
    return NULL;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The work is never on the main thread, since the C library skips its atomics while there is only one. */
static int run_bursts(const struct work *works, size_t count, int argc, char **argv) {
    int threads = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    bursts.rounds = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS || bursts.rounds < 1 || bursts.rounds > MOST_ROUNDS) {
        fprintf(stderr, "usage: %s THREADS ROUNDS [WORK]\n", argv[0]);
        return 2;
    }
    unset_flag = argc > 4; /* so that the compiler cannot know */
    bursts.works = works;
    bursts.work_count = (int)count;
    for (size_t work = 0; argc > 3 && work < count; work++) {
        if (strcmp(works[work].name, argv[3]) == 0) {
            bursts.works = &works[work];
            bursts.work_count = 1;
        }
    }

    pthread_t handles[MOST_THREADS];
    int first_places[MOST_THREADS];
    pthread_barrier_init(&bursts.together, NULL, (unsigned)threads);
    for (int thread = 0; thread < threads; thread++) {
        first_places[thread] = thread * bursts.rounds;
        if (pthread_create(&handles[thread], NULL, run_rounds, &first_places[thread]))
            abort();
    }
    for (int thread = 0; thread < threads; thread++)
        pthread_join(handles[thread], NULL);

    size_t timings = (size_t)threads * (size_t)bursts.rounds;
    for (int work = 0; work < bursts.work_count; work++) {
        qsort(bursts.ns[work], timings, sizeof(double), ascending);
        printf("%s %.3f\n", bursts.works[work].name, bursts.ns[work][timings / 2]);
    }
    printf("count %zu\n", timings * 2 * BURST);
    return 0;
}

#define RUN_BURSTS(works) run_bursts(works, sizeof(works) / sizeof *(works), argc, argv)
