/* Wrappers for reading and writing. Whether a call really blocked is told later, from the thread's usage. */
#include "inprocess/agent/wrappers/io.h"

#include <stdarg.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inprocess/agent/graphics/drm.h"
#include "inprocess/agent/timers/timer_fds.h"
#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wine/wine.h"

void jd_io_begin(struct jd_waiting *waiting, enum jd_wait kind, int fd) {
    uint64_t object = 0;
    if (kind == JD_WAIT_READ) {
        object = jd_descriptor_object(fd, JD_INCOMING);
        if (object)
            jd_release_if_awaited(jd_room_in(object));
    } else if (kind == JD_WAIT_WRITE) {
        /* A reader may be in poll or in another process, and so is not counted among the waiters. */
        object = jd_descriptor_object(fd, JD_OUTGOING);
        if (object)
            jd_release(object);
        object = jd_room_in(object);
    }
    jd_wait_begin(waiting, kind, object);
    waiting->fd = fd;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define WRAP(kind, type, name, parameters, arguments)                   \
    EXPORT type name parameters;                                        \
    EXPORT type name parameters {                                       \
        return ON_DESCRIPTOR(JD_WAIT_##kind, fd, NEXT(name) arguments); \
    }

/* The same for a call by which Wine may talk to its server. */
#define WRAP_FOR_WINE(kind, name, parameters, ...)                         \
    EXPORT ssize_t name parameters {                                       \
        ssize_t size_for_wine;                                             \
        if (CALLED_BY_WINE && jd_wine_##name(__VA_ARGS__, &size_for_wine)) \
            return size_for_wine;                                          \
        return ON_DESCRIPTOR(JD_WAIT_##kind, fd, NEXT(name)(__VA_ARGS__)); \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* What is read may be a timer's expiries, or the events of page flips. */
#define READ_EVENTS(call)     \
    (jd_timer_fd_reading(fd), \
     jd_drm_note_read(fd, data, jd_timer_fd_read(fd, data, ON_DESCRIPTOR(JD_WAIT_READ, fd, call))))

EXPORT ssize_t read(int fd, void *data, size_t size) {
    ssize_t size_for_wine;
    if (CALLED_BY_WINE && jd_wine_read(fd, data, size, &size_for_wine))
        return size_for_wine;
    return READ_EVENTS(NEXT(read)(fd, data, size));
}

EXPORT ssize_t __read_chk(int fd, void *data, size_t size, size_t room);
EXPORT ssize_t __read_chk(int fd, void *data, size_t size, size_t room) {
    return READ_EVENTS(NEXT(__read_chk)(fd, data, size, room));
}

// clang-format off
WRAP(READ, ssize_t, readv, (int fd, const struct iovec *parts, int count), (fd, parts, count))
WRAP(READ, ssize_t, pread, (int fd, void *data, size_t size, off_t at), (fd, data, size, at))
WRAP(READ, ssize_t, pread64, (int fd, void *data, size_t size, off64_t at), (fd, data, size, at))
WRAP(READ, ssize_t, recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
WRAP_TIMED(ssize_t, recvmsg, __recvmsg64, (int fd, struct msghdr *message, int flags),
           ON_DESCRIPTOR(JD_WAIT_READ, fd, next(fd, message, flags)))
WRAP(READ, ssize_t, recvfrom,
     (int fd, void *restrict data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *restrict from_size),
     (fd, data, size, flags, from, from_size))
WRAP(READ, int, eventfd_read, (int fd, eventfd_t *count), (fd, count))

/* What _FORTIFY_SOURCE turns those into. */
WRAP(READ, ssize_t, __recv_chk, (int fd, void *data, size_t size, size_t room, int flags), (fd, data, size, room, flags))
WRAP(READ, ssize_t, __recvfrom_chk,
     (int fd, void *restrict data, size_t size, size_t room, int flags, __SOCKADDR_ARG from, socklen_t *restrict from_size),
     (fd, data, size, room, flags, from, from_size))
WRAP(READ, ssize_t, __pread_chk, (int fd, void *data, size_t size, off_t at, size_t room), (fd, data, size, at, room))
WRAP(READ, ssize_t, __pread64_chk, (int fd, void *data, size_t size, off64_t at, size_t room), (fd, data, size, at, room))

WRAP_FOR_WINE(WRITE, write, (int fd, const void *data, size_t size), fd, data, size)
WRAP_FOR_WINE(WRITE, writev, (int fd, const struct iovec *parts, int count), fd, parts, count)
WRAP(WRITE, ssize_t, pwrite, (int fd, const void *data, size_t size, off_t at), (fd, data, size, at))
WRAP(WRITE, ssize_t, pwrite64, (int fd, const void *data, size_t size, off64_t at), (fd, data, size, at))
WRAP(WRITE, ssize_t, send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
WRAP_TIMED(ssize_t, sendmsg, __sendmsg64, (int fd, const struct msghdr *message, int flags),
           ON_DESCRIPTOR(JD_WAIT_WRITE, fd, next(fd, message, flags)))
WRAP(WRITE, ssize_t, sendto,
     (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to, socklen_t to_size),
     (fd, data, size, flags, to, to_size))
WRAP(WRITE, int, eventfd_write, (int fd, eventfd_t count), (fd, count))

WRAP(SYNC, int, fsync, (int fd), (fd))
WRAP(SYNC, int, fdatasync, (int fd), (fd))
// clang-format on

/* A graphics driver makes thousands of these calls a frame, and the recorder's /proc samples see those that block. Like
 * the C library, this reads an argument whether or not there is one. */
EXPORT int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    int result_for_wine;
    if (CALLED_BY_WINE && jd_ntsync_ioctl(fd, request, argument, &result_for_wine))
        return result_for_wine;
    int result_of_flip;
    if (jd_drm_may_be(request) && jd_drm_ioctl(fd, request, argument, &result_of_flip))
        return result_of_flip;
    if (!jd_is_recorded() || jd_wait_is_in_driver(jd_thread.slot->wait_kind) || jd_descriptor_is_gpu(fd))
        return NEXT(ioctl)(fd, request, argument);
    return ON_DESCRIPTOR(JD_WAIT_CALL, fd, NEXT(ioctl)(fd, request, argument));
}

#if __TIMESIZE == 32
/* The same function, by the name that programs with a 64-bit time_t call it. */
EXPORT __typeof__(ioctl) __ioctl_time64 __attribute__((alias("ioctl"), nothrow, leaf));
#endif

EXPORT int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t to_size) {
    int connected = ON_DESCRIPTOR(JD_WAIT_POLL, fd, NEXT(connect)(fd, to, to_size));
    jd_descriptor_changed(fd);
    return connected;
}

EXPORT int accept(int fd, __SOCKADDR_ARG from, socklen_t *restrict from_size) {
    int accepted = ON_DESCRIPTOR(JD_WAIT_POLL, fd, NEXT(accept)(fd, from, from_size));
    jd_descriptor_changed(accepted);
    return accepted;
}

EXPORT int accept4(int fd, __SOCKADDR_ARG from, socklen_t *restrict from_size, int flags) {
    int accepted = ON_DESCRIPTOR(JD_WAIT_POLL, fd, NEXT(accept4)(fd, from, from_size, flags));
    jd_descriptor_changed(accepted);
    return accepted;
}
