/* Many threads or processes that do next to nothing, beside a loop at 60 Hz or with none:
 *
 *     crowd threads|processes COUNT SECONDS HZ
 *
 * Each thread wakes 10 times a second. Each process sleeps until the end. */
#include <judder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000, THREAD_STACK_BYTES = 128 << 10 };

static void *wake_often(void *unused) {
    while (!nanosleep(&(struct timespec){0, SECOND / 10}, NULL))
        continue;
    return unused;
}

static void start_thread(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    if (pthread_create(&thread, &attributes, wake_often, NULL))
        abort();
}

static void start_process(const int ends[2]) {
    pid_t child = fork();
    if (child < 0)
        abort();
    if (!child) {
        close(ends[1]);
        _exit(read(ends[0], &(char){0}, 1) != 0);
    }
}

int main(int argc, char **argv) {
    int ends[2];
    if (argc != 5 || pipe(ends))
        return 2;
    for (long count = strtol(argv[2], NULL, 10); count > 0; count--)
        if (strcmp(argv[1], "threads") == 0)
            start_thread();
        else
            start_process(ends);

    long seconds = strtol(argv[3], NULL, 10), hz = strtol(argv[4], NULL, 10);
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long frame = 0; frame < seconds * hz; frame++) {
        due.tv_nsec += SECOND / hz;
        due.tv_sec += due.tv_nsec / SECOND;
        due.tv_nsec %= SECOND;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        jd_frame();
    }
    if (!hz)
        sleep((unsigned)seconds);
    close(ends[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
