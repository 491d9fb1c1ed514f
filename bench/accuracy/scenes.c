/* Small game loops at 60 Hz, each late for a reason that it knows.   bench_scenes SCENE SEED FRAMES
 *
 * The functions that judder could blame, rightly or not, begin with `do_`. The others only call those. At most two
 * threads work at once, so that a scene does not starve itself on two cores.
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "truth.h"

/* A function that stays out of line, and is not merged with another of the same code. */
#ifdef __clang__
#define SEPARATE __attribute__((noinline, disable_tail_calls))
#else
#define SEPARATE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

#define WORK(name)                          \
    SEPARATE static void name(int64_t ns) { \
        compute(ns);                        \
    }
#define EXTRA(function, ns) function(extra(#function, ns))

WORK(do_think)
WORK(do_physics)
WORK(do_render)
WORK(do_draw_menu)
WORK(do_simulate)
WORK(do_animate)
WORK(do_find_path)
WORK(do_stream_terrain)
WORK(do_pack_save)
WORK(do_bake_shadows)
WORK(do_add_sparks)
WORK(do_add_smoke)
WORK(do_add_debris)
WORK(do_add_decals)
WORK(do_add_sounds)

enum { CALM_FRAMES = 30, WORKERS = 8, QUEUE_DEPTH = 2 };

static int frame_count;
static unsigned short seed[3];

/* ---- Chance. Each scene draws on one thread only, so a seed fixes all of it. ---- */

static int64_t between(double least_ms, double most_ms) {
    return (int64_t)((least_ms + erand48(seed) * (most_ms - least_ms)) * MS);
}

/* Ordinary work varies by a twentieth either way. */
static int64_t about(double ms) {
    return between(0.95 * ms, 1.05 * ms);
}

static bool is_time_to_hitch(int frame, int least_gap) {
    static int next_frame = CALM_FRAMES;
    if (frame < next_frame)
        return false;
    next_frame = frame + least_gap + (int)(nrand48(seed) % (least_gap / 2));
    return true;
}

/* ---- Workers ---- */

static struct worker {
    sem_t has_job;
    int64_t usual_ns, extra_ns;
} workers[WORKERS];
static sem_t job_done;
static atomic_bool is_job_done;
static pthread_mutex_t shadows_lock = PTHREAD_MUTEX_INITIALIZER;

static void take(sem_t *semaphore) {
    while (sem_wait(semaphore)) {
    }
}

static void start_thread(void *(*routine)(void *), void *argument, const char *name) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument))
        errx(1, "cannot start %s", name);
    pthread_setname_np(thread, name);
}

static void *run_worker(void *argument) {
    measure_this_thread();
    for (struct worker *worker = argument;;) {
        take(&worker->has_job);
        if (worker->extra_ns)
            EXTRA(do_pack_save, worker->extra_ns);
        do_animate(worker->usual_ns);
        is_job_done = true;
        sem_post(&job_done);
    }
    return NULL;
}

static void start_workers(int count) {
    for (int index = 0; index < count; index++) {
        char name[24];
        snprintf(name, sizeof name, "worker-%d", index);
        start_thread(run_worker, &workers[index], name);
    }
}

static void give_job(struct worker *worker, int64_t usual_ns, int64_t extra_ns) {
    worker->usual_ns = usual_ns;
    worker->extra_ns = extra_ns;
    is_job_done = false;
    sem_post(&worker->has_job);
}

/* ---- The scenes: each is one frame, up to its present ---- */

static void healthy(int frame) {
    (void)frame;
    do_think(between(1, 3));
    do_render(between(3, 6));
}

SEPARATE static void do_wait_for_disc(int64_t ns) {
    usleep((useconds_t)(ns / 1000));
}

SEPARATE static void do_ask_server(int64_t ns) {
    char command[32];
    snprintf(command, sizeof command, "sleep %.3f", (double)ns / 1e9);
    if (system(command)) // NOLINT(cert-env33-c)
        errx(1, "%s failed", command);
}

static void *run_baker(void *argument) {
    measure_this_thread();
    for (struct worker *baker = argument;;) {
        take(&baker->has_job);
        pthread_mutex_lock(&shadows_lock);
        sem_post(&job_done);
        EXTRA(do_bake_shadows, baker->extra_ns);
        pthread_mutex_unlock(&shadows_lock);
    }
    return NULL;
}

SEPARATE static void do_lock_shadows(int64_t ns) {
    give_job(&workers[0], 0, ns);
    take(&job_done);
    pthread_mutex_lock(&shadows_lock);
    pthread_mutex_unlock(&shadows_lock);
}

/* Hitches of 40 to 60 ms in a light frame: work, a sleep, a child process and a held lock, in turn. */
static void plain(int frame) {
    static int count;
    if (frame == 0)
        start_thread(run_baker, &workers[0], "baker");
    do_render(about(3));
    if (!is_time_to_hitch(frame, 12))
        return;
    int64_t ns = between(40, 60);
    switch (count++ % 4) {
    case 0:
        EXTRA(do_find_path, ns);
        break;
    case 1:
        EXTRA(do_wait_for_disc, ns);
        break;
    case 2:
        EXTRA(do_ask_server, ns);
        break;
    default:
        do_lock_shadows(ns);
    }
}

/* 14.5 ms of work, of which only physics grows, and by less than the time between two samples. */
static void edge(int frame) {
    do_think(5 * MS);
    bool grows = frame >= CALM_FRAMES && erand48(seed) < 0.35;
    do_physics(about(3.5) + (grows ? extra("do_physics", between(2.5, 3.9)) : 0));
    do_render(6 * MS);
}

static sem_t free_slots, full_slots;

static void *run_producer(void *unused) {
    measure_this_thread();
    for (int frame = 0; frame < frame_count; frame++) {
        take(&free_slots);
        if (is_time_to_hitch(frame, 16))
            EXTRA(do_stream_terrain, between(34, 38));
        do_simulate(about(14));
        sem_post(&full_slots);
    }
    return unused;
}

/* The producer is two frames ahead, so its slow work is nearly over when the late frame begins. */
static void producer(int frame) {
    if (frame == 0) {
        sem_init(&free_slots, 0, QUEUE_DEPTH);
        sem_init(&full_slots, 0, 0);
        start_thread(run_producer, NULL, "simulation");
    }
    take(&full_slots);
    sem_post(&free_slots);
    do_render(3 * MS);
}

/* Any of eight numbered workers gets the frame's job. */
static void pool(int frame) {
    if (frame == 0)
        start_workers(WORKERS);
    int64_t extra_ns = is_time_to_hitch(frame, 8) ? between(6, 9) : 0;
    give_job(&workers[nrand48(seed) % WORKERS], about(10), extra_ns);
    take(&job_done);
    do_render(about(2));
}

/* A light menu, and then a level whose ordinary work is more than what makes it late. */
static void menu(int frame) {
    if (frame < frame_count / 2) {
        do_draw_menu(about(1));
        return;
    }
    do_think(about(2));
    if (frame > frame_count / 2 + 4 && is_time_to_hitch(frame, 6))
        EXTRA(do_pack_save, between(6, 8));
    do_render(about(10));
}

/* Five costs, none of which makes the frame late by itself. */
static void small(int frame) {
    do_render(about(9));
    if (!is_time_to_hitch(frame, 6))
        return;
    EXTRA(do_add_sparks, about(2));
    EXTRA(do_add_smoke, about(2));
    EXTRA(do_add_debris, about(2));
    EXTRA(do_add_decals, about(2));
    EXTRA(do_add_sounds, about(2));
}

/* Two costs, each of which would. */
static void two(int frame) {
    do_render(about(4));
    if (!is_time_to_hitch(frame, 16))
        return;
    EXTRA(do_find_path, between(18, 26));
    EXTRA(do_wait_for_disc, between(18, 26));
}

SEPARATE static void do_spin(void) {
    while (!is_job_done) {
    }
}

SEPARATE static void do_poll(void) {
    while (!is_job_done)
        usleep(500);
}

static void await_job(int frame, void (*wait)(void)) {
    if (frame == 0)
        start_workers(1);
    int64_t extra_ns = is_time_to_hitch(frame, 12) ? between(18, 30) : 0;
    give_job(&workers[0], about(3), extra_ns);
    do_render(about(2));
    wait();
}

static void spinning(int frame) {
    await_job(frame, do_spin);
}

static void polling(int frame) {
    await_job(frame, do_poll);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run_frame)(int frame);
    } SCENES[] = {{"healthy", healthy}, {"plain", plain}, {"edge", edge}, {"producer", producer}, {"pool", pool},
                  {"menu", menu},       {"small", small}, {"two", two},   {"spin", spinning},     {"poll", polling}};
    static char output[1 << 20]; /* so that no frame writes to a pipe */
    setvbuf(stdout, output, _IOFBF, sizeof output);
    sem_init(&job_done, 0, 0);
    for (int index = 0; index < WORKERS; index++)
        sem_init(&workers[index].has_job, 0, 0);
    measure_this_thread();
    for (size_t index = 0; count == 4 && index < sizeof SCENES / sizeof *SCENES; index++) {
        if (strcmp(words[1], SCENES[index].name))
            continue;
        seed[1] = (unsigned short)index;
        seed[2] = (unsigned short)strtoul(words[2], NULL, 10);
        frame_count = (int)strtol(words[3], NULL, 10);
        for (int frame = 0; frame < frame_count; frame++) {
            SCENES[index].run_frame(frame);
            present();
        }
        return 0;
    }
    errx(2, "usage: bench_scenes SCENE SEED FRAMES");
}
