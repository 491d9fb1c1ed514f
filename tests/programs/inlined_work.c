/* Hitches in three functions that are inlined into one, so that stripped code cannot tell the first two apart. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

#define INLINED __attribute__((always_inline)) static inline

INLINED void count_for(int64_t ns) {
    for (int64_t end_ns = now_ns() + ns; now_ns() < end_ns;)
        for (volatile int step = 0; step < 200000; step = step + 1) {
        }
}

INLINED void plan(void) {
    count_for(80 * MS);
}

INLINED void collide(void) {
    count_for(90 * MS);
}

INLINED void save(void) {
    usleep(80000);
}

static NAMED void update(int frame) {
    if (frame % 15 == 4)
        plan();
    if (frame % 15 == 9)
        collide();
    if (frame % 15 == 14)
        save();
}

int main(void) {
    for (int frame = 0; frame < 48; frame++) {
        update(frame);
        wait_for_tick(20 * MS);
        jd_frame();
    }
    return 0;
}
