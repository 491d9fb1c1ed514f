/* Its 20th frame is late, for a sleep in a function that has called itself seven times. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

static NAMED void descend(int levels) {
    if (levels)
        descend(levels - 1);
    else
        usleep(600000);
}

int main(void) {
    for (int frame = 0; frame <= 30; frame++) {
        if (frame == 20)
            descend(7);
        wait_for_tick(10 * MS);
        jd_frame();
    }
    return 0;
}
