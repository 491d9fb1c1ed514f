/* A 60 Hz game whose jobs are fibers on one thread. To the kernel it is one busy thread, so its scheduler tells judder
 * what each fiber is doing and who woke it.
 *
 * Now and then a character appears whose mesh is not loaded. The game waits for the animation job, which waits for the
 * streamer, which unpacks the mesh:
 *
 *     judder run -- fibers
 *     judder path --late
 */
#include <judder.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { FRAMES = 240, NEW_CHARACTER_EVERY = 70, PERIOD_NS = 16666667, STACK_BYTES = 256 << 10 };

/* ---- The scheduler. Every call to judder but the present is here. ---- */

/* A fiber's number is its handle, and a lower one runs first. */
enum fiber { NOBODY, GAME, ANIMATION, STREAMER, FIBERS };

static struct {
    ucontext_t context;
    bool is_ready;
    char stack[STACK_BYTES];
} fibers[FIBERS];

static ucontext_t scheduler;
static enum fiber current;

struct semaphore {
    uint32_t state; /* what judder calls a wait on it */
    int count;
    enum fiber waiter;
};

static void check(int result, const char *what) {
    if (result) {
        perror(what);
        exit(1);
    }
}

static void spawn(enum fiber fiber, const char *name, uint32_t roles, void (*routine)(void)) {
    ucontext_t *context = &fibers[fiber].context;
    check(getcontext(context), "getcontext");
    context->uc_stack = (stack_t){.ss_sp = fibers[fiber].stack, .ss_size = STACK_BYTES};
    context->uc_link = &scheduler;
    makecontext(context, routine, 0);
    fibers[fiber].is_ready = true;
    jd_fiber_name(fiber, name, (int32_t)fiber, roles);
    jd_fiber_state(fiber, JD_STATE_CORE);
}

static void take(struct semaphore *semaphore) {
    if (!semaphore->count) {
        semaphore->waiter = current;
        jd_fiber_state(current, semaphore->state);
        check(swapcontext(&fibers[current].context, &scheduler), "swapcontext");
    }
    semaphore->count--;
}

static void give(struct semaphore *semaphore) {
    semaphore->count++;
    if (semaphore->waiter) {
        jd_fiber_wake(semaphore->waiter, current);
        fibers[semaphore->waiter].is_ready = true;
        semaphore->waiter = NOBODY;
    }
}

static void sleep_until_refresh(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t next_ns = ((now.tv_sec * INT64_C(1000000000) + now.tv_nsec) / PERIOD_NS + 1) * PERIOD_NS;
    struct timespec next = {next_ns / 1000000000, next_ns % 1000000000};
    jd_fiber_state(current, JD_STATE_SLEEP);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    jd_fiber_state(current, JD_STATE_RUN);
}

static enum fiber first_ready(void) {
    for (enum fiber fiber = GAME; fiber < FIBERS; fiber++)
        if (fibers[fiber].is_ready)
            return fiber;
    return NOBODY;
}

static void schedule(void) {
    while ((current = first_ready())) {
        fibers[current].is_ready = false;
        jd_fiber_state(current, JD_STATE_RUN);
        check(swapcontext(&scheduler, &fibers[current].context), "swapcontext");
    }
    for (enum fiber fiber = GAME; fiber < FIBERS; fiber++)
        jd_fiber_end(fiber);
}

/* ---- The game ---- */

enum { VERTICES = 1 << 16, SMOOTHING_PASSES = 400 };

static struct semaphore pose_wanted, pose_done, mesh_wanted, mesh_done;
static bool has_new_character;
static float mesh[VERTICES], posed[VERTICES];

static NOINLINE void unpack_mesh(void) {
    for (int vertex = 0; vertex < VERTICES; vertex++)
        mesh[vertex] = (float)(vertex * 7919 % 1000);
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++)
        for (int vertex = 1; vertex < VERTICES; vertex++)
            mesh[vertex] = (mesh[vertex - 1] + mesh[vertex]) / 2;
}

static NOINLINE void pose_characters(void) {
    for (int bone = 1; bone <= 16; bone++)
        for (int vertex = 0; vertex < VERTICES; vertex++)
            posed[vertex] = (posed[vertex] + mesh[vertex] * (float)bone) / 2;
}

static void stream(void) {
    for (;;) {
        take(&mesh_wanted);
        unpack_mesh();
        give(&mesh_done);
    }
}

static void animate(void) {
    for (;;) {
        take(&pose_wanted);
        if (has_new_character) {
            give(&mesh_wanted);
            take(&mesh_done);
        }
        pose_characters();
        give(&pose_done);
    }
}

static void play(void) {
    for (int frame = 1; frame <= FRAMES; frame++) {
        has_new_character = frame % NEW_CHARACTER_EVERY == 0;
        give(&pose_wanted);
        take(&pose_done);
        sleep_until_refresh();
        jd_fiber_frame(GAME);
    }
}

int main(void) {
    pose_wanted.state = mesh_wanted.state = jd_fiber_declare_state("work", true);
    pose_done.state = jd_fiber_declare_state("pose", true);
    mesh_done.state = jd_fiber_declare_state("mesh", true);
    spawn(GAME, "game", JD_ROLE_MAIN | JD_ROLE_PRESENTER, play);
    spawn(ANIMATION, "animation", 0, animate);
    spawn(STREAMER, "streamer", 0, stream);
    schedule();
    printf("The last vertex ended up at %.1f\n", (double)posed[VERTICES - 1]);
    return 0;
}
