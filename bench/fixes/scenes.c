/* Frame loops with two or three causes of late frames each:   bench_fixes SCENE [CAUSE TO LEAVE OUT]
 *
 * A cause comes in the same frames, and takes as long, whichever others are left out. The scenes share no code with the
 * replay, and differ in how they pace their frames. */
#include <judder.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define NAMED static __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

enum { FRAMES = 220, CALM_FRAMES = 70, PERIOD_NS = 16666667, NS_PER_SECOND = 1000000000 };

static const char *left_out = "";
static double steps_per_ms;
static int64_t frame_start_ns;

static int64_t clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline __attribute__((always_inline)) void compute(double ms) {
    uint64_t value = 1;
    for (int64_t left = (int64_t)(ms * steps_per_ms); left > 0; left--) {
        value = value * 6364136223846793005u + 1;
        __asm__ volatile("" : "+r"(value));
    }
}

static void calibrate(void) {
    double best = 0;
    steps_per_ms = 1e6;
    for (int round = 0; round < 10; round++) {
        int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        compute(1);
        double rate = 1e12 / (double)(clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
        best = rate > best ? rate : best;
    }
    steps_per_ms = best;
}

/* The line number keeps the compiler from folding these into one function. */
#define WORK(name)                            \
    NAMED void name(double ms) {              \
        compute(ms);                          \
        __asm__ volatile("" ::"r"(__LINE__)); \
    }
#define WAIT(name)                            \
    NAMED void name(double ms) {              \
        usleep((useconds_t)(ms * 1000));      \
        __asm__ volatile("" ::"r"(__LINE__)); \
    }

WORK(render)
WORK(simulate)
WORK(find_paths)
WORK(save_game)
WORK(bake_light)
WORK(build_mesh)
WORK(compact_table)
WAIT(read_disc)
WAIT(look_up_score)

/* From 0 to 1, and the same in every run. */
static double chance(const char *cause, int frame) {
    uint64_t hash = (uint64_t)frame;
    for (; *cause; cause++)
        hash = (hash ^ hash >> 29 ^ (uint64_t)*cause) * 0xBF58476D1CE4E5B9u;
    return (double)(hash >> 11) * 0x1p-53;
}

static bool is_due(const char *cause, int frame, int every) {
    return frame >= CALM_FRAMES && frame % every == 0 && strcmp(cause, left_out) != 0;
}

/* In every nth frame, the cause takes from `least_ms` to `most_ms`. */
#define CAUSE(function, frame, every, least_ms, most_ms)                                                          \
    (is_due(#function, frame, every) ? function((least_ms) + ((most_ms) - (least_ms)) * chance(#function, frame)) \
                                     : (void)0)

enum pacing { VSYNC, CAP, UNCAPPED };

/* With vsync a frame ends at the next refresh. A cap only sleeps for what is left of the period. */
NAMED void present(enum pacing pacing) {
    int64_t due_ns =
        pacing == VSYNC ? (clock_ns(CLOCK_MONOTONIC) / PERIOD_NS + 1) * PERIOD_NS : frame_start_ns + PERIOD_NS;
    if (pacing != UNCAPPED)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND}, NULL);
    frame_start_ns = clock_ns(CLOCK_MONOTONIC);
    jd_frame();
    NO_TAIL_CALL();
}

struct worker {
    sem_t go, done;
    void (*job)(int frame);
};

static void *work(void *argument) {
    struct worker *worker = argument;
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_wait(&worker->go);
        worker->job(frame);
        sem_post(&worker->done);
    }
    return NULL;
}

static struct worker *start_worker(const char *name, void (*job)(int frame), unsigned frames_ahead) {
    static struct worker workers[2], *next = workers;
    pthread_t thread;
    next->job = job;
    sem_init(&next->go, 0, frames_ahead);
    sem_init(&next->done, 0, 0);
    pthread_create(&thread, NULL, work, next);
    pthread_setname_np(thread, name);
    return next++;
}

/* ---- The scenes ---- */

/* Three causes on one thread, which meet in some frames. */
NAMED void serial(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        CAUSE(find_paths, frame, 6, 18, 34);
        CAUSE(read_disc, frame, 9, 16, 30);
        CAUSE(save_game, frame, 15, 20, 40);
        render(4);
        present(VSYNC);
    }
}

/* Under a cap, find_paths makes only some of its frames late by itself. */
NAMED void capped(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        CAUSE(find_paths, frame, 4, 12, 32);
        CAUSE(read_disc, frame, 6, 26, 36);
        render(4);
        present(CAP);
    }
}

NAMED void uncapped(void) {
    for (int frame = 0; frame < FRAMES; frame++) {
        CAUSE(save_game, frame, 8, 20, 40);
        CAUSE(read_disc, frame, 12, 18, 30);
        render(7 + 4 * chance("render", frame));
        present(UNCAPPED);
    }
}

static void light_job(int frame) {
    simulate(3);
    CAUSE(bake_light, frame, 6, 42, 52);
}

/* The game waits for a long job, and meanwhile may be busy for too long itself. */
NAMED void masked(void) {
    struct worker *baker = start_worker("baker", light_job, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_post(&baker->go);
        CAUSE(read_disc, frame, 9, 20, 32);
        sem_wait(&baker->done);
        render(3);
        present(VSYNC);
    }
}

static void mesh_job(int frame) {
    simulate(3);
    CAUSE(build_mesh, frame, 8, 18, 26);
}

/* Where the two meet, the worker finishes first, and the game's wait for it does not block. */
NAMED void unawaited(void) {
    struct worker *mesher = start_worker("mesher", mesh_job, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_post(&mesher->go);
        CAUSE(read_disc, frame, 6, 38, 50);
        sem_wait(&mesher->done);
        render(3);
        present(VSYNC);
    }
}

static void score_job(int frame) {
    CAUSE(look_up_score, frame, 10, 20, 50);
}

/* Two workers side by side, and the game's own work after them. */
NAMED void fork_join(void) {
    struct worker *mesher = start_worker("mesher", mesh_job, 0), *scorer = start_worker("scorer", score_job, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_post(&scorer->go);
        sem_post(&mesher->go);
        sem_wait(&mesher->done);
        sem_wait(&scorer->done);
        CAUSE(save_game, frame, 12, 18, 30);
        render(3);
        present(VSYNC);
    }
}

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_locked;

static void table_job(int frame) {
    pthread_mutex_lock(&table);
    sem_post(&is_locked);
    CAUSE(compact_table, frame, 6, 40, 50);
    pthread_mutex_unlock(&table);
}

/* Another thread holds a lock, which the game may come to late. */
NAMED void locked(void) {
    sem_init(&is_locked, 0, 0);
    struct worker *compactor = start_worker("compactor", table_job, 0);
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_post(&compactor->go);
        sem_wait(&is_locked);
        CAUSE(read_disc, frame, 9, 18, 28);
        pthread_mutex_lock(&table);
        pthread_mutex_unlock(&table);
        render(3);
        present(VSYNC);
    }
}

static void game_job(int frame) {
    CAUSE(build_mesh, frame, 14, 50, 60);
    simulate(6);
}

/* The game thread runs two frames ahead of the one that presents. */
NAMED void pipelined(void) {
    struct worker *game = start_worker("game", game_job, 3);
    for (int frame = 0; frame < FRAMES; frame++) {
        sem_wait(&game->done);
        CAUSE(read_disc, frame, 21, 18, 26);
        render(4);
        present(VSYNC);
        sem_post(&game->go);
    }
}

/* Each frame asks another process, which is sometimes slow to answer. */
NAMED void served(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return;
    bool is_server = fork() == 0;
    close(ends[is_server]);
    for (int frame; is_server && read(ends[0], &frame, sizeof frame) > 0;) {
        CAUSE(look_up_score, frame, 8, 20, 40);
        if (write(ends[0], &frame, sizeof frame) < 0)
            return;
    }
    for (int frame = 0, answer; !is_server && frame < FRAMES; frame++) {
        CAUSE(find_paths, frame, 6, 18, 30);
        if (write(ends[1], &frame, sizeof frame) < 0 || read(ends[1], &answer, sizeof answer) < 0)
            return;
        render(3);
        present(VSYNC);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } SCENES[] = {{"serial", serial}, {"capped", capped},       {"uncapped", uncapped},
                  {"masked", masked}, {"unawaited", unawaited}, {"fork_join", fork_join},
                  {"locked", locked}, {"pipelined", pipelined}, {"served", served}};
    left_out = argc > 2 ? argv[2] : "";
    calibrate();
    for (size_t index = 0; argc > 1 && index < sizeof SCENES / sizeof *SCENES; index++) {
        if (!strcmp(argv[1], SCENES[index].name)) {
            SCENES[index].play();
            return 0;
        }
    }
    fputs("usage: bench_fixes SCENE [CAUSE TO LEAVE OUT]\n", stderr);
    return 2;
}
