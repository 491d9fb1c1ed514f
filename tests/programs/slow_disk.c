/* Preloaded into the recorder: opening the file $SLOW_FILE hangs until a file named "release" exists. It makes a file
 * named "hanging" first. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    const char *slow = getenv("SLOW_FILE");
    if (slow && !strcmp(path, slow) && !strncmp(thread, "judder-", strlen("judder-"))) {
        close(creat("hanging", 0600));
        while (access("release", F_OK))
            usleep(10000);
    }
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}
