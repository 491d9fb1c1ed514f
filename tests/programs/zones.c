/* Announces its own frames, and naps inside two zones in one of them. Valid as C++ too. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

static NAMED void find_paths(void) {
    JD_ZONE("paths");
    usleep(300000);
}

int main(void) {
    for (int frame = 0; frame <= 30; frame++) {
        JD_ZONE("update");
        if (frame == 20)
            find_paths();
        wait_for_tick(10 * MS);
        jd_frame();
    }
    return 0;
}
