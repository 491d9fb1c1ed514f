/* Wrappers for the calls that make and close descriptors. */
#include <fcntl.h>
#include <linux/close_range.h>
#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "inprocess/agent/timers/timer_fds.h"
#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wrappers/io.h"

static int copied(int fd, int copy) {
    jd_descriptor_copied(fd, copy);
    if (copy != fd)
        jd_timer_fd_closing(copy);
    return copy;
}

static void forget_range(unsigned first, unsigned last) {
    jd_descriptors_closing(first, last);
    jd_timer_fds_closing(first, last);
}

static int made_two(int result, const int *ends) {
    for (int end = 0; !result && end < 2; end++)
        jd_descriptor_changed(ends[end]);
    return result;
}

EXPORT int close(int fd) {
    jd_descriptor_closing(fd);
    jd_timer_fd_closing(fd);
    return jd_is_recorded() ? WAIT_IN(JD_WAIT_CALL, 0, NEXT(close)(fd), 0) : NEXT(close)(fd);
}

EXPORT int close_range(unsigned first, unsigned last, int flags) {
    int result = NEXT(close_range)(first, last, flags);
    if (!result && !(flags & (int)CLOSE_RANGE_CLOEXEC))
        forget_range(first, last);
    return result;
}

EXPORT void closefrom(int first) {
    forget_range(first < 0 ? 0 : (unsigned)first, ~0u);
    NEXT(closefrom)(first);
}

EXPORT int dup(int fd) {
    return copied(fd, NEXT(dup)(fd));
}

EXPORT int dup2(int fd, int onto) {
    return copied(fd, NEXT(dup2)(fd, onto));
}

EXPORT int dup3(int fd, int onto, int flags) {
    return copied(fd, NEXT(dup3)(fd, onto, flags));
}

/* Like the C library, these read an argument whether or not there is one. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define WRAP_FCNTL(name)                                                                       \
    EXPORT int name(int fd, int command, ...);                                                 \
    EXPORT int name(int fd, int command, ...) {                                                \
        va_list rest;                                                                          \
        va_start(rest, command);                                                               \
        void *argument = va_arg(rest, void *);                                                 \
        va_end(rest);                                                                          \
        int result = NEXT(name)(fd, command, argument);                                        \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? copied(fd, result) : result; \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_FCNTL(fcntl)
WRAP_FCNTL(fcntl64)
#if __TIMESIZE == 32
WRAP_FCNTL(__fcntl_time64)
SINCE_GLIBC("2.28", fcntl); /* the older function of this name takes other lock structures */
#endif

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
