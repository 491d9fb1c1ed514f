/* A 50 Hz loop whose one freeze is in a zone that is entered again from inside itself. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

static void walk(int depth) { // NOLINT(misc-no-recursion): that is what is tested
    JD_ZONE("walk");
    if (depth)
        walk(depth - 1);
    else
        usleep(400000);
}

int main(void) {
    for (int frame = 0; frame < 20; frame++) {
        if (frame == 10)
            walk(2);
        wait_for_tick(20 * MS);
        jd_frame();
    }
    return 0;
}
