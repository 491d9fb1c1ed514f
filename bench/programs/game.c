/* A game's loop, with a fixed amount of work in each frame, so that what judder adds shows as CPU time:
 *
 *     game SCENE SECONDS
 *
 * It prints how many frames it presented, and how many turns the hoggers had. */
#include <judder.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "one_core.h"

enum { MOST_HELPERS = 64, STEPS_PER_US = 250, SECOND = 1000000000 };

static const struct scene {
    const char *name;
    int hz;
    int work_us; /* about, on each of the main thread and the workers */
    int workers; /* each is given a job in every frame */
    int hitch_every;
    int contenders;      /* threads that take one lock over and over */
    int wakes_per_frame; /* between the main thread and a partner */
    int hoggers;         /* threads that take one lock with no pause */
    int zones_per_frame; /* on a thread of their own */
    int rival_us;        /* in a hitch, the main thread and a rival each work this long, on one core */
} SCENES[] = {
    {"steady", 60, 1000, .workers = 3},
    {"hitching", 60, 1000, .workers = 3, .hitch_every = 600},
    {"always_late", 60, 1000, .workers = 3, .hitch_every = 1},
    {"starving", 60, 1000, .workers = 3, .hitch_every = 3, .rival_us = 60000},
    {"fast", 2000, 50, .workers = 1},
    {"contending", 60, 1000, .contenders = MOST_HELPERS},
    {"waking", 60, 100, .wakes_per_frame = 1667},
    {"saturating", 60, 100, .hoggers = MOST_HELPERS},
    {"zoning", 60, 100, .hitch_every = 120, .zones_per_frame = 40000},
};

static const struct scene *scene;
static _Atomic long turns;
static sem_t jobs, jobs_done, ping, pong;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

static __attribute__((noinline)) void compute(int microseconds) {
    volatile unsigned value = 1;
    for (int step = 0; step < microseconds * STEPS_PER_US; step++)
        value = value * 1664525 + 1013904223;
}

static void *work(void *unused) {
    while (!sem_wait(&jobs)) {
        compute(scene->work_us);
        sem_post(&jobs_done);
    }
    return unused;
}

static void *answer(void *unused) {
    while (!sem_wait(&ping))
        sem_post(&pong);
    return unused;
}

static void *contend(void *unused) {
    while (!sem_wait(&jobs)) {
        for (int turn = 0; turn < 20; turn++) {
            pthread_mutex_lock(&shared_lock);
            compute(4);
            pthread_mutex_unlock(&shared_lock);
        }
        sem_post(&jobs_done);
    }
    return unused;
}

static void *hog(void *unused) {
    while (!pthread_mutex_lock(&shared_lock)) {
        compute(4);
        turns++;
        pthread_mutex_unlock(&shared_lock);
    }
    return unused;
}

static void *make_zones(void *unused) {
    while (!sem_wait(&ping)) {
        for (int zone = 0; zone < scene->zones_per_frame; zone++) {
            JD_ZONE("item");
            compute(zone % 4 == 0);
        }
    }
    return unused;
}

static void *compete(void *unused) {
    while (!sem_wait(&ping))
        compute(scene->rival_us);
    return unused;
}

static void start_threads(int count, void *(*routine)(void *)) {
    pthread_t thread;
    while (count--)
        if (pthread_create(&thread, NULL, routine, NULL))
            abort();
}

static __attribute__((noinline)) void load_level(void) {
    if (scene->rival_us)
        sem_post(&ping);
    compute(4000 + scene->rival_us);
    nanosleep(&(struct timespec){0, 25000000}, NULL);
}

static void make_frame(long number) {
    int helpers = scene->workers + scene->contenders;
    for (int job = 0; job < helpers; job++)
        sem_post(&jobs);
    if (scene->zones_per_frame)
        sem_post(&ping);
    compute(scene->work_us);
    for (int wake = 0; wake < scene->wakes_per_frame; wake += 2) {
        sem_post(&ping);
        sem_wait(&pong);
    }
    for (int job = 0; job < helpers; job++)
        sem_wait(&jobs_done);
    if (scene->hitch_every && number % scene->hitch_every == scene->hitch_every / 2)
        load_level();
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)SECOND + now.tv_nsec;
}

int main(int argc, char **argv) {
    for (size_t index = 0; argc == 3 && index < sizeof SCENES / sizeof *SCENES; index++)
        scene = strcmp(argv[1], SCENES[index].name) == 0 ? &SCENES[index] : scene;
    if (!scene)
        return 2;
    sem_init(&jobs, 0, 0);
    sem_init(&jobs_done, 0, 0);
    sem_init(&ping, 0, 0);
    sem_init(&pong, 0, 0);
    if (scene->wakes_per_frame || scene->rival_us)
        stay_on_one_core();
    start_threads(scene->workers, work);
    start_threads(scene->hoggers, hog);
    start_threads(scene->zones_per_frame != 0, make_zones);
    start_threads(scene->rival_us != 0, compete);
    start_threads(scene->contenders, contend);
    start_threads(scene->wakes_per_frame != 0, answer);
    jd_set_refresh(NULL, scene->hz);

    int64_t period_ns = SECOND / scene->hz;
    int64_t start_ns = now_ns();
    long frames = 0;
    for (; now_ns() - start_ns < strtol(argv[2], NULL, 10) * (int64_t)SECOND; frames++) {
        make_frame(frames);
        int64_t due_ns = (now_ns() / period_ns + 1) * period_ns;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due_ns / SECOND, due_ns % SECOND}, NULL);
        jd_frame();
    }
    printf("presents %ld\nturns %ld\n", frames, turns);
    return 0;
}
