/* Presents through libjudder as its standard input says, and hangs whenever there is no input.
 *
 * Each line is a number of presents and the microseconds to sleep before each.
 */
#include <judder.h>

#include "loop.h"

int main(void) {
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        char *rest;
        long presents = strtol(line, &rest, 10);
        struct timespec pause = to_timespec(strtol(rest, NULL, 10) * 1000);
        while (presents-- > 0) {
            nanosleep(&pause, NULL);
            jd_frame();
        }
    }
    return 0;
}
