/* A preloaded library that makes each read of one file crash or block, in whichever process reads the file.
 *
 *   BAD_FILE=NAME   the end of the file's path        BAD_READ=crash|abort|hang
 */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_bad_file(int fd) {
    char link[64];
    char path[PATH_MAX] = "";
    const char *name = getenv("BAD_FILE");
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return name && readlink(link, path, sizeof path - 1) >= (ssize_t)strlen(name) &&
           !strcmp(path + strlen(path) - strlen(name), name);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset) {
    const char *mode = getenv("BAD_READ");
    while (mode && is_bad_file(fd)) {
        if (!strcmp(mode, "crash"))
            __builtin_trap();
        if (!strcmp(mode, "abort")) { /* as from glibc 2.41, where a blocked signal never reaches its handler */
            raise(SIGABRT);
            signal(SIGABRT, SIG_DFL);
            abort();
        }
        pause();
    }
    return syscall(SYS_pread64, fd, bytes, size, offset);
}
