/* Times one kind of work that the agent has a part in. It is not linked with judder, and is run with it and without.
 *
 *     system_work WORK
 *
 * It prints the median time of one piece of work, in ns. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "one_core.h"

enum { ROUNDS = 101, READ_BYTES = 64, FILE_BYTES = 1 << 16, PAUSE_NS = 2000000 };

static int file, there[2], back[2];

static void must(long succeeded) {
    if (!succeeded)
        abort();
}

static void small_read(void) {
    char bytes[READ_BYTES];
    if (read(file, bytes, sizeof bytes) != sizeof bytes)
        lseek(file, 0, SEEK_SET);
}

static void *answer(void *unused) {
    char byte;
    while (read(there[0], &byte, 1) == 1)
        must(write(back[1], &byte, 1) == 1);
    return unused;
}

static void round_trip(void) {
    char byte = 0;
    must(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
}

static void *do_nothing(void *unused) {
    return unused;
}

static void start_thread(void) {
    pthread_t thread;
    must(!pthread_create(&thread, NULL, do_nothing, NULL) && !pthread_join(thread, NULL));
}

static void spawn_child(void) {
    char *arguments[] = {"/bin/true", NULL};
    pid_t child;
    must(!posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) && waitpid(child, NULL, 0) == child);
}

static void fork_child(void) {
    pid_t child = fork();
    if (!child)
        _exit(0);
    must(waitpid(child, NULL, 0) == child);
}

static const struct work {
    const char *name;
    void (*run)(void);
    int times; /* in a round */
} WORKS[] = {
    {"read", small_read, 1000}, {"pipe", round_trip, 100}, {"thread", start_thread, 10},
    {"spawn", spawn_child, 1},  {"fork", fork_child, 1},
};

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void prepare(void) {
    static const char ZEROS[FILE_BYTES];
    pthread_t partner;
    file = open(".", O_TMPFILE | O_RDWR, 0600);
    must(write(file, ZEROS, sizeof ZEROS) == sizeof ZEROS && !pipe(there) && !pipe(back));
    stay_on_one_core();
    must(!pthread_create(&partner, NULL, answer, NULL));
}

int main(int argc, char **argv) {
    const struct work *work = NULL;
    for (size_t index = 0; argc == 2 && index < sizeof WORKS / sizeof *WORKS; index++)
        work = strcmp(argv[1], WORKS[index].name) == 0 ? &WORKS[index] : work;
    if (!work)
        return 2;
    prepare();
    double ns[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
        double start_ns = now_ns();
        for (int time = 0; time < work->times; time++)
            work->run();
        ns[round] = (now_ns() - start_ns) / work->times;
    }
    qsort(ns, ROUNDS, sizeof *ns, ascending);
    printf("ns %.1f\n", ns[ROUNDS / 2]);
    return 0;
}
