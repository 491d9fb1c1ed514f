/* Prints a million timestamped lines:   lines judder|fprintf THREADS plain|real
 *
 * Standard error gets the time that it took. */
#include <judder.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LINES = 1000000, MOST_THREADS = 2 };

JD_TRACE(net, "Connections");

static int lines_each;
static bool has_real;

static void *by_judder(void *host) {
    for (int line = 0; line < lines_each; line++) {
        if (has_real)
            jd_trace(net, "id=%d load=%.2f host=%s", line, line / 1500.0, (const char *)host);
        else
            jd_trace(net, "id=%d bytes=%d host=%s", line, line % 1500, (const char *)host);
    }
    return NULL;
}

static void *by_fprintf(void *host) {
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int line = 0; line < lines_each; line++) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        long seconds = (long)(now.tv_sec - start.tv_sec);
        if (has_real)
            fprintf(stdout, "%ld.%06ld [net]id=%d load=%.2f host=%s\n", seconds, now.tv_nsec / 1000, line,
                    line / 1500.0, (const char *)host);
        else
            fprintf(stdout, "%ld.%06ld [net]id=%d bytes=%d host=%s\n", seconds, now.tv_nsec / 1000, line, line % 1500,
                    (const char *)host);
    }
    return NULL;
}

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    int threads = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS || jd_traces_set("net:trace_timestamp"))
        return 2;
    has_real = strcmp(argv[3], "real") == 0;
    lines_each = LINES / threads;
    void *(*print)(void *) = strcmp(argv[1], "judder") == 0 ? by_judder : by_fprintf;
    char host[] = "display-7";
    pthread_t second;
    double start_s = now_s();
    if (threads == 2 && pthread_create(&second, NULL, print, host))
        return 2;
    print(host);
    if ((threads == 2 && pthread_join(second, NULL)) || fflush(stdout))
        return 2;
    fprintf(stderr, "printing_s %.6f\n", now_s() - start_s);
    return 0;
}
