/* A loop that ticks every 20 ms, sleeps between ticks, and presents only when something has changed. Three of its ticks
 * are held up for 400 ms, each in another way, and at one time nothing changes for 1.2 s. */
#include <judder.h>
#include <stdbool.h>
#include <unistd.h>

#include "loop.h"

static NAMED void sleep_to_next_tick(int extra_ms) {
    REQUIRE(!usleep((useconds_t)(20 + extra_ms) * 1000));
}

static NAMED void poll_for_job(void) {
    for (int nap = 0; nap < 40; nap++)
        REQUIRE(!usleep(10000));
}

static NAMED void rebuild_map(void) {
    work_for(400 * MS);
}

int main(void) {
    for (int tick = 0; tick < 220; tick++) {
        if (tick == 41)
            rebuild_map();
        if (tick == 71)
            poll_for_job();
        bool has_changed = tick % 10 < 3 || tick % 10 == 4 || tick % 10 == 7;
        if (has_changed && (tick < 120 || tick >= 180))
            jd_frame();
        sleep_to_next_tick(tick == 102 ? 400 : 0);
    }
}
