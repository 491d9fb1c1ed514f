/* Prints the KiB of shared memory that one more thread takes: first a quiet one, then one that fills every ring faster
 * than any recorder reads it. Last comes the total once 200 of those have run at once. */
#include <judder.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CROWD = 200, DEEP_STACK_BYTES = 40 << 10 };

static pthread_barrier_t together;

static long shared_kib(void) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "RssShmem:", 9) == 0)
            kib = strtol(line + 9, NULL, 10);
    if (status)
        fclose(status);
    return kib;
}

static void nap(long ns) {
    nanosleep(&(struct timespec){0, ns}, NULL);
}

static void *be_quiet(void *unused) {
    for (int naps = 0; naps < 20; naps++)
        nap(30000000);
    pthread_barrier_wait(&together);
    return unused;
}

static void *be_busy(void *presents) {
    volatile char deep[DEEP_STACK_BYTES] = {0};
    for (int round = 0; round < 20; round++) {
        for (int zone = 0; zone < 15000; zone++) {
            JD_ZONE("zone");
        }
        for (int mark = 0; presents && mark < 8000; mark++)
            jd_op_withdraw("op");
        for (int present = 0; presents && present < 3000; present++)
            jd_frame();
        nap(2000000 + deep[0]);
    }
    pthread_barrier_wait(&together);
    return NULL;
}

/* A thread that has ended leaves its rings to the next. */
static long kib_after(int count, void *(*routine)(void *), void *argument) {
    pthread_t threads[CROWD];
    pthread_barrier_init(&together, NULL, (unsigned)count);
    for (int index = 0; index < count; index++)
        if (pthread_create(&threads[index], NULL, routine, argument))
            abort();
    for (int index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
    pthread_barrier_destroy(&together);
    return shared_kib();
}

int main(void) {
    nap(30000000);
    long before_kib = shared_kib();
    printf("quiet_kib %ld\n", kib_after(1, be_quiet, NULL) - before_kib);
    printf("busy_kib %ld\n", kib_after(1, be_busy, &together) - before_kib);
    printf("crowd_kib %ld\n", kib_after(CROWD, be_busy, NULL));
    return 0;
}
