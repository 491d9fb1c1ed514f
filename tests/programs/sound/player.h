/* What the programs that play sound have in common:   PROGRAM FAULT [VARIANT]
 *
 * Each plays for 80 cycles. Three times, with the fault "slow", decode_music takes 200 ms, which is longer than any of
 * their buffers. With "lock", load_sample holds the mixer's lock for as long, and with "sleep",
 * await_decoder sleeps for as long. With "endless", it plays until its standard input ends, and SIGUSR1 makes the next
 * cycle slow. It prints what it saw itself, as JSON. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../loop.h"

enum { RATE = 48000, QUANTUM = 512, CYCLES = 80, FAULT_EVERY = 24 };

static const char *fault = "", *variant = "";
static atomic_int cycles, xruns, is_done, is_next_slow;
static pthread_mutex_t mixer = PTHREAD_MUTEX_INITIALIZER;
static long first_faults, last_faults;

static inline bool is(const char *word, const char *wanted) {
    return !strcmp(word, wanted);
}

static inline void spin(void) {
    for (int64_t end_ns = now_ns() + 200 * MS; now_ns() < end_ns;)
        for (volatile int step = 0; step < 20000; step = step + 1) {
        }
}

NAMED static void decode_music(void) {
    spin();
}

NAMED static void load_sample(void) {
    spin();
}

NAMED static void await_decoder(void) {
    REQUIRE(!usleep(200000));
}

static inline void make_sound(void) {
    int cycle = ++cycles;
    pthread_mutex_lock(&mixer);
    if ((is(fault, "slow") && cycle % FAULT_EVERY == 0 && cycle < CYCLES) || atomic_exchange(&is_next_slow, false))
        decode_music();
    pthread_mutex_unlock(&mixer);
    if (is(fault, "sleep") && cycle % FAULT_EVERY == 0 && cycle < CYCLES)
        await_decoder();
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    last_faults = usage.ru_minflt + usage.ru_majflt;
    first_faults = cycle <= 2 ? last_faults : first_faults;
}

static void *direct(void *unused) {
    if (is(fault, "endless")) {
        while (cycles < FAULT_EVERY)
            usleep(5000);
        REQUIRE(puts("playing") >= 0 && !fflush(stdout) && getchar() == EOF);
    }
    for (int next = FAULT_EVERY, last = cycles + CYCLES; cycles < last; usleep(5000)) {
        if (is(fault, "lock") && cycles >= next && next < CYCLES) {
            pthread_mutex_lock(&mixer);
            load_sample();
            pthread_mutex_unlock(&mixer);
            next += FAULT_EVERY;
        }
    }
    is_done = true;
    return unused;
}

static void ask_for_slow_cycle(int number) {
    is_next_slow = number;
}

static inline void start_playing(int count, char **words) {
    signal(SIGUSR1, ask_for_slow_cycle);
    fault = count > 1 ? words[1] : "";
    variant = count > 2 ? words[2] : "";
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, direct, NULL) && !pthread_detach(thread));
}

static inline void wait_until_done(void) {
    while (!is_done)
        usleep(20000);
}

static inline int print_truth(void) {
    printf("{\"cycles\": %d, \"xruns\": %d, \"page_faults\": %ld}\n", cycles, xruns, last_faults - first_faults);
    return 0;
}
