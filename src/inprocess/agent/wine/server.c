/* The server handles one request at a time: it reads the request, wakes any threads, and replies. So a wake-up between
 * the read and the reply is that request's doing. A thread that ends makes no request, but closes its pipe. Any other
 * wake-up comes from a timer, or from a socket or device that the server watches. */
#include "inprocess/agent/wine/server.h"

#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wine/names.h"
#include "inprocess/agent/wine/protocol.h"
#include "inprocess/agent/wine/wine.h"

struct jd_wine jd_wine;

/* The server takes no more events than this from one epoll. */
enum { MOST_EVENTS = 128 };

static struct served {
    uint64_t pipe; /* the object of the pipe that the request came through, or 0 */
    bool may_unlock;
} served;

/* In the order in which the server will handle them. */
static struct hang_up {
    int fd;
    uint64_t pipe;
} hang_ups[MOST_EVENTS];
static uint32_t hang_up_count, hang_ups_handled;

void jd_wineserver_begin_round(void) {
    static uint32_t announced_pid; /* the server forks as it starts */
    if (jd_self() && announced_pid != jd_process.pid) {
        announced_pid = jd_process.pid;
        jd_stackless_waits = 1u << JD_WAIT_POLL;
        jd_wine_name_process(JD_WINE_SERVER, "wineserver");
    }
    served.pipe = hang_up_count = hang_ups_handled = 0;
}

void jd_wineserver_hung_up(int fd) {
    uint64_t pipe = jd_descriptor_object(fd, JD_INCOMING);
    if (pipe && hang_up_count < MOST_EVENTS)
        hang_ups[hang_up_count++] = (struct hang_up){fd, pipe};
}

/* The server closes an ended thread's pipe after it has woken that thread's waiters. */
static uint64_t pipe_of_ending_thread(void) {
    for (; hang_ups_handled < hang_up_count; hang_ups_handled++) {
        const struct hang_up *next = &hang_ups[hang_ups_handled];
        if (jd_descriptor_object(next->fd, JD_INCOMING) == next->pipe)
            return next->pipe;
    }
    return 0;
}

void jd_wine_release(uint64_t object, bool unlocks) {
    uint32_t flags = unlocks ? JD_RELEASE_UNLOCKS : 0;
    if (!jd_wine.is_server)
        jd_release_for(object, flags, 0);
    else if (served.pipe)
        jd_release_for(object, flags | JD_RELEASE_BY_SERVER | (served.may_unlock ? JD_RELEASE_UNLOCKS : 0),
                       served.pipe);
    else
        jd_release_for(object, flags | JD_RELEASE_BY_SERVER, pipe_of_ending_thread());
}

/* A request's data comes in further reads, which may be in later rounds. The pipes never block. */
bool jd_wineserver_read(int fd, void *data, size_t size, ssize_t *result) {
    uint64_t pipe = jd_descriptor_object(fd, JD_INCOMING);
    if (!pipe)
        return false;
    *result = NEXT(read)(fd, data, size);
    if (*result > 0 && pipe != served.pipe)
        served = (struct served){pipe, *result == sizeof(struct wine_request) && wine_request_may_unlock(data)};
    return true;
}

bool jd_wineserver_sending(int fd, size_t size) {
    bool is_reply = size == sizeof(struct wine_reply);
    uint64_t pipe = is_reply || size == sizeof(struct wine_wake_up) ? jd_descriptor_object(fd, JD_OUTGOING) : 0;
    if (pipe && is_reply) {
        jd_release(pipe);
        served.pipe = 0;
    } else if (pipe) {
        jd_wine_release(pipe, false);
    }
    return pipe;
}
