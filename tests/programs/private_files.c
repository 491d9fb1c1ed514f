/* Freezes once while it reads the named pipe that it is given, on a thread whose name is markup. */
#include <fcntl.h>
#include <judder.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "loop.h"

NAMED static void read_save(int fd) {
    if (!fork()) {
        usleep(400000);
        _exit(write(fd, "", 1) != 1);
    }
    REQUIRE(read(fd, &(char){0}, 1) == 1);
}

int main(int count, char **words) {
    REQUIRE(count > 1 && !mkfifo(words[1], 0600) && !prctl(PR_SET_NAME, "`<b>@all"));
    int fd = open(words[1], O_RDWR);
    jd_set_fact("saves", words[1]);
    jd_set_fact("mods", "C:\\Users\\player2\\mods");
    for (int frame = 0; frame < 20; frame++) {
        if (frame == 15)
            read_save(fd);
        wait_for_tick(10 * MS);
        jd_frame();
    }
    jd_mark("Player2 saw ![x](http://localhost/) <img src=x> #1");
    return 0;
}
