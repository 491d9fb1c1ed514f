/* A stand-in for wineserver. It makes the objects, and signals one when asked, as it does for a posted message. */
#include <fcntl.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "objects.h"

static void send_descriptor(int fd) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = "";
    uint32_t handle = 0;
    struct msghdr message = {.msg_iov = &(struct iovec){&handle, sizeof handle},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    sendmsg(SOCKET_FD, &message, 0);
}

int main(int count, char **arguments) {
    enum way way = way_named(arguments[count - 1]);
    char name[64];
    name_shared_file(name, getppid());
    int file = shm_open(name, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, (off_t)OBJECTS * PAGE_BYTES))
        return 2;
    char *pages = mmap(NULL, (size_t)OBJECTS * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    struct handle handles[OBJECTS];
    for (size_t object = 0; object < OBJECTS; object++) {
        handles[object] = (struct handle){object, eventfd(object == MUTEX, EFD_NONBLOCK),
                                          (int *)(pages + object * PAGE_BYTES + OFFSET_IN_PAGE)};
        send_descriptor(handles[object].fd);
        send_descriptor(handles[object].fd);
    }

    int epoll = epoll_create1(0);
    struct epoll_event event = {EPOLLIN, {0}};
    epoll_ctl(epoll, EPOLL_CTL_ADD, REQUEST_FD, &event);
    struct request request;
    while (epoll_wait(epoll, &event, 1, -1) > 0 && read(REQUEST_FD, &request, sizeof request) > 0)
        if (!signal_handle(way, &handles[request.object]) || write(REPLY_FD, &request, sizeof request) < 0)
            return 2;
    return 0;
}
