/* A stand-in for the kernel's ntsync driver. Its objects are eventfds underneath, and it uses them through calls that
 * judder does not watch, as the kernel's own work would go unseen. */
#include <stdarg.h>

#include "objects.h"

static bool take(int fd) {
    uint64_t value;
    return syscall(SYS_read, fd, &value, sizeof value) > 0;
}

static uint32_t take_any(const int *fds, uint32_t count) {
    for (struct pollfd polled[OBJECTS];; syscall(SYS_ppoll, polled, count, NULL, NULL, 0)) {
        for (uint32_t index = 0; index < count; index++) {
            if (take(fds[index]))
                return index;
            polled[index] = (struct pollfd){fds[index], POLLIN, 0};
        }
    }
}

int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    struct ntsync_wait *wait = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'N')
        return (int)syscall(SYS_ioctl, fd, request, wait);
    if (request != NTSYNC_WAIT_ANY && request != NTSYNC_WAIT_ALL)
        return syscall(SYS_write, fd, &(uint64_t){1}, sizeof(uint64_t)) > 0 ? 0 : -1;
    const int *fds = (const int *)(uintptr_t)wait->objects;
    wait->index = request == NTSYNC_WAIT_ANY ? take_any(fds, wait->count) : 0;
    for (uint32_t index = 0; request == NTSYNC_WAIT_ALL && index < wait->count; index++)
        take_any(&fds[index], 1);
    return 0;
}
