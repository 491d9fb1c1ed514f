/* Three ways to make a program hitch, each for HITCH_MS. Each is announced with "hitch NAME TIME_NS", and
 * followed by "run_delay TIME_NS NS": how long the thread that had the work waited for a CPU. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "../loop.h"

enum { PROVOCATIONS = 3 };

static pthread_mutex_t level_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t level_locked;
static int64_t loader_delay_ns;

NAMED static void take_a_nap(void) {
    usleep(HITCH_MS * 1000);
}

NAMED static void plan_routes(void) {
    work_for(HITCH_MS * MS);
}

NAMED static void *load_level(void *unused) {
    pthread_setname_np(pthread_self(), "loader");
    pthread_mutex_lock(&level_lock);
    sem_post(&level_locked);
    work_for(HITCH_MS * MS);
    loader_delay_ns = run_delay_ns();
    pthread_mutex_unlock(&level_lock);
    return unused;
}

NAMED static void enter_level(void) {
    pthread_t loader;
    REQUIRE(!sem_init(&level_locked, 0, 0) && !pthread_create(&loader, NULL, load_level, NULL));
    while (sem_wait(&level_locked)) {
    }
    pthread_mutex_lock(&level_lock);
    pthread_mutex_unlock(&level_lock);
    pthread_detach(loader);
}

static void provoke_hitch(size_t number) {
    static const struct {
        const char *name;
        void (*run)(void);
    } HITCHES[PROVOCATIONS] = {{"sleep", take_a_nap}, {"cpu", plan_routes}, {"mutex", enter_level}};
    long long start_ns = now_ns(), delay_before_ns = run_delay_ns();
    dprintf(STDOUT_FILENO, "\nhitch %s %lld\n", HITCHES[number].name, start_ns);
    loader_delay_ns = 0;
    HITCHES[number].run();
    dprintf(STDOUT_FILENO, "\nrun_delay %lld %lld\n", start_ns,
            loader_delay_ns ? loader_delay_ns : run_delay_ns() - delay_before_ns);
}
