/* Prints a million timestamped lines:   lines judder|fprintf THREADS */
#include <judder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LINES = 1000000, MOST_THREADS = 2 };

JD_TRACE(net, "Connections");

static int lines_each;

static void *by_judder(void *host) {
    for (int line = 0; line < lines_each; line++)
        jd_trace(net, "id=%d bytes=%d host=%s", line, line % 1500, (const char *)host);
    return NULL;
}

static void *by_fprintf(void *host) {
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int line = 0; line < lines_each; line++) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        fprintf(stdout, "%ld.%06ld [net]id=%d bytes=%d host=%s\n", (long)(now.tv_sec - start.tv_sec),
                now.tv_nsec / 1000, line, line % 1500, (const char *)host);
    }
    return NULL;
}

int main(int argc, char **argv) {
    int threads = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS || jd_traces_set("net:trace_timestamp"))
        return 2;
    lines_each = LINES / threads;
    void *(*print)(void *) = strcmp(argv[1], "judder") == 0 ? by_judder : by_fprintf;
    char host[] = "display-7";
    pthread_t second;
    if (threads == 2 && pthread_create(&second, NULL, print, host))
        return 2;
    print(host);
    return threads == 2 ? pthread_join(second, NULL) : 0;
}
