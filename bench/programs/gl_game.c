/* A 60 Hz game that knows nothing of judder, with a tiny OpenGL window and two workers:   gl_game SECONDS
 *
 * It prints the time that each frame took, from the end of its sleep to the return of its present. */
#include <GL/gl.h>
#include <SDL.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { HZ = 60, MOST_SECONDS = 600, WORKERS = 2, STEPS = 100000, WINDOW_PIXELS = 32, SECOND = 1000000000 };

static sem_t jobs, jobs_done;
static int64_t frame_ns[MOST_SECONDS * HZ];

static __attribute__((noinline)) void compute(void) {
    unsigned value = 1;
    for (int step = 0; step < STEPS; step++) {
        value = value * 1664525 + 1013904223;
        __asm__ volatile("" : "+r"(value));
    }
}

static void *work(void *unused) {
    while (!sem_wait(&jobs)) {
        compute();
        sem_post(&jobs_done);
    }
    return unused;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)SECOND + now.tv_nsec;
}

static void make_frame(SDL_Window *window) {
    for (int job = 0; job < WORKERS; job++)
        sem_post(&jobs);
    compute();
    for (int job = 0; job < WORKERS; job++)
        sem_wait(&jobs_done);
    glClear(GL_COLOR_BUFFER_BIT);
    SDL_GL_SwapWindow(window);
}

int main(int argc, char **argv) {
    long frames = argc == 2 ? strtol(argv[1], NULL, 10) * HZ : 0;
    if (frames <= 0 || frames > (long)MOST_SECONDS * HZ || SDL_Init(SDL_INIT_VIDEO))
        return 2;
    SDL_Window *window = SDL_CreateWindow("game", 0, 0, WINDOW_PIXELS, WINDOW_PIXELS, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window) || sem_init(&jobs, 0, 0) || sem_init(&jobs_done, 0, 0))
        return 2;
    SDL_GL_SetSwapInterval(0);
    pthread_t thread;
    for (int worker = 0; worker < WORKERS; worker++)
        if (pthread_create(&thread, NULL, work, NULL))
            return 2;

    for (long frame = 0; frame < frames; frame++) {
        int64_t due_ns = (now_ns() / (SECOND / HZ) + 1) * (SECOND / HZ);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){due_ns / SECOND, due_ns % SECOND}, NULL);
        int64_t start_ns = now_ns();
        make_frame(window);
        frame_ns[frame] = now_ns() - start_ns;
    }
    for (long frame = 0; frame < frames; frame++)
        printf("frame %lld\n", (long long)frame_ns[frame]);
    return 0;
}
