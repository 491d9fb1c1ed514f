/* Gives the recorder cause to sleep, and then something that it must not miss. */
#include <judder.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 40 };

static pthread_barrier_t all_have_written;

static void *write_zone(void *unused) {
    { JD_ZONE("work"); }
    pthread_barrier_wait(&all_have_written);
    pause();
    return unused;
}

/* The threads' first blocks use up the smallest segment. */
static int crowd_segment(void) {
    pthread_barrier_init(&all_have_written, NULL, THREADS + 1);
    pthread_t thread;
    for (int count = 0; count < THREADS; count++)
        if (pthread_create(&thread, NULL, write_zone, NULL))
            return 1;
    pthread_barrier_wait(&all_have_written);
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}

static __attribute__((noinline)) int block_unwrapped(void) {
    return syscall(SYS_nanosleep, &(struct timespec){0, 500000000}, NULL) != 0;
}

static int block_after_sleep(void) {
    for (int frame = 0; frame < 20; frame++) {
        usleep(5000);
        jd_frame();
    }
    usleep(1700000);
    int status = block_unwrapped();
    jd_frame();
    return status;
}

int main(int count, char **words) {
    return count > 1 && !strcmp(words[1], "crowded") ? crowd_segment() : block_after_sleep();
}
