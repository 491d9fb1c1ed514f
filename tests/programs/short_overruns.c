/* A loop of 1 kHz. 40 of its cycles take 3 ms more, which is less than the time between two samples. */
#include "loop.h"

static NAMED void replan(void) {
    work_for(3 * MS);
}

static NAMED void steer(void) {
    work_for(MS / 5);
}

int main(void) {
    int64_t due_ns = now_ns();
    for (int cycle = 1; cycle <= 4040; cycle++) {
        struct timespec due = to_timespec(due_ns += MS);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        steer();
        if (cycle % 101 == 50)
            replan();
    }
}
