/* Wrappers for the calls that make and close descriptors. */
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wrappers/io.h"

static int made(int fd) {
    jd_descriptor_changed(fd);
    return fd;
}

static int made_two(int result, const int *ends) {
    for (int end = 0; !result && end < 2; end++)
        jd_descriptor_changed(ends[end]);
    return result;
}

EXPORT int close(int fd) {
    jd_descriptor_closing(fd);
    return jd_is_recorded() ? WAIT_IN(JD_WAIT_CALL, 0, NEXT(close)(fd), 0) : NEXT(close)(fd);
}

EXPORT int dup(int fd) {
    return made(NEXT(dup)(fd));
}

EXPORT int dup2(int fd, int onto) {
    return made(NEXT(dup2)(fd, onto));
}

EXPORT int dup3(int fd, int onto, int flags) {
    return made(NEXT(dup3)(fd, onto, flags));
}

EXPORT int pipe(int ends[2]) {
    return made_two(NEXT(pipe)(ends), ends);
}

EXPORT int pipe2(int ends[2], int flags) {
    return made_two(NEXT(pipe2)(ends, flags), ends);
}

EXPORT int socketpair(int domain, int type, int protocol, int ends[2]) {
    int result = NEXT(socketpair)(domain, type, protocol, ends);
    if (!result)
        jd_descriptors_paired(ends);
    return made_two(result, ends);
}

EXPORT int eventfd(unsigned count, int flags) {
    int fd = NEXT(eventfd)(count, flags);
    jd_descriptor_is_eventfd(fd);
    return fd;
}
