#include "ntdll.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>

enum { CALL_FUTEX_WAITV = 449, FUTEX_OF_32_BITS = 2 };

static enum way way;
static struct handle handles[2][OBJECTS];
static int request_fd, reply_fd;

static int receive_descriptor(int socket) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    uint32_t handle;
    struct msghdr message = {.msg_iov = &(struct iovec){&handle, sizeof handle},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    int fd;
    if (recvmsg(socket, &message, 0) <= 0 || !CMSG_FIRSTHDR(&message))
        exit(2);
    memcpy(&fd, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof fd);
    return fd;
}

void __wine_main(const char *way_name) { // NOLINT(bugprone-reserved-identifier)
    int sockets[2], requests[2], replies[2];
    way = way_named(way_name);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) || pipe2(requests, O_CLOEXEC) ||
        pipe2(replies, O_CLOEXEC))
        exit(2);
    if (!fork()) {
        dup2(sockets[1], SOCKET_FD);
        dup2(requests[0], REQUEST_FD);
        dup2(replies[1], REPLY_FD);
        _exit(execl("./wineserver", "wineserver", way_name, NULL));
    }
    close(sockets[1]);
    request_fd = requests[1];
    reply_fd = replies[0];
    char name[64];
    name_shared_file(name, getpid());
    for (int index = 0; index < 2 * OBJECTS; index++)
        handles[index % 2][index / 2] = (struct handle){index / 2, receive_descriptor(sockets[0]), NULL};
    int file = shm_open(name, O_RDWR, 0);
    shm_unlink(name);
    for (int object = 0; object < OBJECTS; object++) {
        char *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)object * PAGE_BYTES);
        handles[0][object].word = handles[1][object].word = (int *)(page + OFFSET_IN_PAGE);
    }
    if (prctl(PR_SET_NAME, "A Game With A Long Name.exe"))
        exit(2);
}

bool signal_object(enum object object) {
    return signal_handle(way, &handles[0][object]);
}

bool signal_by_second_handle(enum object object) {
    return signal_handle(way, &handles[1][object]);
}

bool signal_through_server(enum object object) {
    struct request request = {.object = object, .more = {1}};
    return write(request_fd, &request, sizeof request) > 0 && read(reply_fd, &request, sizeof request) > 0;
}

static void wait_by_esync(int count, const enum object *objects) {
    for (struct pollfd polled[OBJECTS];; ppoll(polled, (nfds_t)count, NULL, NULL)) {
        for (int index = 0; index < count; index++) {
            uint64_t value;
            polled[index] = (struct pollfd){handles[0][objects[index]].fd, POLLIN, 0};
            if (read(polled[index].fd, &value, sizeof value) > 0)
                return;
        }
    }
}

/* A mutex's word is its owner, or 0. */
static void wait_by_fsync(int count, const enum object *objects) {
    struct {
        uint64_t value, address;
        uint32_t flags, reserved;
    } futexes[OBJECTS] = {{0}};
    for (;; syscall(CALL_FUTEX_WAITV, futexes, count, 0, NULL, CLOCK_MONOTONIC)) {
        for (int index = 0; index < count; index++) {
            int *word = handles[0][objects[index]].word;
            int available = objects[index] != MUTEX;
            int found = __sync_val_compare_and_swap(word, available, available ? 0 : gettid());
            if (found == available)
                return;
            futexes[index].value = (uint32_t)found;
            futexes[index].address = (uintptr_t)word;
            futexes[index].flags = FUTEX_OF_32_BITS;
        }
    }
}

static void wait_by_ntsync(unsigned long request, int count, const enum object *objects) {
    int fds[OBJECTS];
    for (int index = 0; index < count; index++)
        fds[index] = handles[0][objects[index]].fd;
    if (ioctl(-1, request, &(struct ntsync_wait){UINT64_MAX, (uintptr_t)fds, .count = (uint32_t)count}))
        exit(2);
}

void wait_for_any(int count, const enum object *objects) {
    if (way == NTSYNC)
        wait_by_ntsync(NTSYNC_WAIT_ANY, count, objects);
    else
        (way == ESYNC ? wait_by_esync : wait_by_fsync)(count, objects);
}

void wait_for_all(int count, const enum object *objects) {
    if (way == NTSYNC)
        wait_by_ntsync(NTSYNC_WAIT_ALL, count, objects);
    for (int index = 0; way != NTSYNC && index < count; index++)
        wait_for_any(1, &objects[index]);
}
