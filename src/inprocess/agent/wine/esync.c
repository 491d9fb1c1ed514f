/* With esync, each Windows object is an eventfd that never blocks. The server makes it, and sends it to each process
 * that has a handle. A thread signals by a write, waits by a poll, and takes the object by a read. */
#include "inprocess/agent/wine/esync.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wine/server.h"
#include "inprocess/agent/wine/wine.h"

enum { REMEMBERED = 8 };

/* Nothing tells a mutex from an event, except that the thread that signals a mutex is the one that took it. These are
 * the descriptors that the thread last took, and has not signalled since. */
static THREAD_LOCAL struct {
    int fds[REMEMBERED];
    uint32_t next;
} taken;

static bool forget_taken(int fd) {
    for (int index = 0; index < REMEMBERED; index++) {
        if (taken.fds[index] == fd) {
            taken.fds[index] = 0;
            return true;
        }
    }
    return false;
}

bool jd_esync_read(int fd, void *data, size_t size, ssize_t *result) {
    if (size != sizeof(eventfd_t) || !jd_descriptor_shared_eventfd(fd))
        return false;
    *result = NEXT(read)(fd, data, size);
    if (*result > 0 && !jd_wine.is_server) {
        forget_taken(fd);
        taken.fds[taken.next++ % REMEMBERED] = fd;
    }
    return true;
}

bool jd_esync_writing(int fd, size_t size) {
    uint64_t object = size == sizeof(eventfd_t) ? jd_descriptor_shared_eventfd(fd) : 0;
    if (object)
        jd_wine_release(object, forget_taken(fd));
    return object;
}

/* A wait for messages polls the display's socket as well. */
bool jd_esync_poll_begin(struct jd_waiting *waiting, struct pollfd *polled, nfds_t count) {
    uint64_t object = 0;
    for (nfds_t index = 0; !jd_wine.is_server && !object && index < count; index++)
        object = jd_descriptor_shared_eventfd(polled[index].fd);
    if (object)
        jd_wait_begin(waiting, JD_WAIT_WINDOWS_OBJECT, object);
    return object;
}

int jd_esync_poll_end(struct jd_waiting *waiting, const struct pollfd *polled, nfds_t count, int ready) {
    nfds_t index = 0;
    while (ready > 0 && index < count && !polled[index].revents)
        index++;
    if (ready > 0 && index < count) {
        waiting->object = jd_descriptor_shared_eventfd(polled[index].fd);
        waiting->kind = waiting->object ? waiting->kind : JD_WAIT_POLL;
        waiting->fd = waiting->object ? -1 : polled[index].fd;
    }
    jd_wait_end(waiting, TIMED_OUT_IF(!ready), 0);
    return ready;
}
