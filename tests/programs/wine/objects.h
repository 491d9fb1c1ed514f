/* Stand-ins for the three ways in which Proton and newer Wines wait without their server. Each makes the system calls
 * that the real one makes, and no more of it is imitated. The server and ntdll.so both hold this code.
 *
 *     esync    an eventfd for each object: write, poll and read
 *     fsync    16 bytes of a shared file for each: futex_waitv and FUTEX_WAKE
 *     ntsync   a descriptor for each: the ioctls of linux/ntsync.h, which ntsync.c answers */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum way { ESYNC, FSYNC, NTSYNC };

/* Every object resets itself when it is taken. A mutex starts out free, and the others unsignalled. */
enum object { GO, HELD, EVENT, OTHER_EVENT, SEMAPHORE, MUTEX, UNHEEDED, OBJECTS };

/* Each object lies in a page of its own, at the same offset, so that only its place in the file tells it apart. */
enum { PAGE_BYTES = 4096, OFFSET_IN_PAGE = 16 };

/* The server's descriptors, as its client sets them up. */
enum { SOCKET_FD = 100, REQUEST_FD, REPLY_FD };

struct handle {
    enum object object;
    int fd;
    int *word;
};

/* A request has the size of Wine's, and asks the server to signal an object. */
struct request {
    uint32_t number, data_size, reply_size, object, more[12];
};

struct ntsync_wait {
    uint64_t timeout, objects;
    uint32_t count, index, flags, owner, alert, pad;
};

#define NTSYNC_SEM_RELEASE _IOWR('N', 0x81, uint32_t)
#define NTSYNC_WAIT_ANY _IOWR('N', 0x82, struct ntsync_wait)
#define NTSYNC_WAIT_ALL _IOWR('N', 0x83, struct ntsync_wait)
#define NTSYNC_MUTEX_UNLOCK _IOWR('N', 0x85, uint64_t)
#define NTSYNC_EVENT_SET _IOR('N', 0x88, uint32_t)

static inline enum way way_named(const char *name) {
    return name[0] == 'e' ? ESYNC : name[0] == 'f' ? FSYNC : NTSYNC;
}

static inline void name_shared_file(char name[64], pid_t client) {
    snprintf(name, 64, "/wine-%x-fsync", (unsigned)client);
}

static inline bool signal_handle(enum way way, const struct handle *handle) {
    uint64_t one = 1;
    if (way == ESYNC)
        return write(handle->fd, &one, sizeof one) > 0;
    if (way == NTSYNC)
        return !ioctl(handle->fd,
                      handle->object == MUTEX       ? NTSYNC_MUTEX_UNLOCK
                      : handle->object == SEMAPHORE ? NTSYNC_SEM_RELEASE
                                                    : NTSYNC_EVENT_SET,
                      &one);
    __atomic_store_n(handle->word, handle->object != MUTEX, __ATOMIC_SEQ_CST);
    return syscall(SYS_futex, handle->word, FUTEX_WAKE, INT_MAX, NULL, 0, 0) >= 0;
}
