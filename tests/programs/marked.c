/* Presents at 100 Hz until its input ends. It obeys each byte, and echoes it after the next frame: 'f' freezes for
 * 0.6 s, and 'm' and 'n' set a mark with and without a note. */
#include <judder.h>
#include <poll.h>
#include <unistd.h>

#include "loop.h"

NAMED static void save_game(void) {
    usleep(600000);
}

int main(void) {
    for (jd_frame();;) {
        char order = 0;
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0 && read(STDIN_FILENO, &order, 1) != 1)
            return 0;
        if (order == 'f')
            save_game();
        if (order == 'm' || order == 'n')
            jd_mark(order == 'm' ? "by the program" : NULL);
        wait_for_tick(10 * MS);
        jd_frame();
        REQUIRE(!order || write(STDOUT_FILENO, &order, 1) == 1);
    }
}
