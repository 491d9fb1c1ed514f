/* Two versions of a 100 Hz game. With any argument it is the new one, which saves too often. */
#include <judder.h>
#include <time.h>

enum { FRAMES = 300, FRAMES_BETWEEN_SAVES = 10, PERIOD_NS = 10000000 };

static __attribute__((noinline)) void save_game(void) {
    struct timespec time = {0, 4L * PERIOD_NS};
    nanosleep(&time, NULL);
}

static __attribute__((noinline)) void wait_for_refresh(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct timespec rest = {0, PERIOD_NS - now.tv_nsec % PERIOD_NS};
    nanosleep(&rest, NULL);
}

int main(int count, char **words) {
    (void)words;
    for (int frame = 1; frame <= FRAMES; frame++) {
        if (count > 1 && frame % FRAMES_BETWEEN_SAVES == 0)
            save_game();
        wait_for_refresh();
        jd_frame();
    }
    return 0;
}
