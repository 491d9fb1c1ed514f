/* A game, or with -DOVERLAY a library for LD_PRELOAD that hooks the game's input call and is once slow in it. */
#include <time.h>
#include <unistd.h>

#ifdef OVERLAY
static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

pid_t getpgrp(void) {
    static int calls;
    if (++calls == 30)
        for (double end = cpu_seconds() + 0.15; cpu_seconds() < end;)
            continue;
    return 1;
}
#else
#include <judder.h>

__attribute__((noinline)) static int read_input(void) {
    return getpgrp() > 0;
}

int main(void) {
    for (int frame = 0; frame < 40; frame += read_input()) {
        usleep(16000);
        jd_frame();
    }
}
#endif
