/* Wrappers for waiting on several descriptors. What ended the wait is known only afterwards, from what is ready. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "inprocess/agent/timers/timer_fds.h"
#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/agent/wine/wine.h"

/* A poll of nothing is a sleep. */
static void begin(struct jd_waiting *waiting, bool has_descriptors) {
    jd_timer_fd_polling();
    jd_wait_begin(waiting, has_descriptors ? JD_WAIT_POLL : JD_WAIT_SLEEP, 0);
}

/* Prefers a descriptor that another thread can have made ready. */
static void note_ready(struct jd_waiting *waiting, int fd, bool readable) {
    jd_timer_fd_ready(fd);
    if (waiting->object)
        return;
    waiting->object = readable ? jd_descriptor_object(fd, JD_INCOMING) : 0;
    if (waiting->object || waiting->fd < 0)
        waiting->fd = fd;
}

static int end(struct jd_waiting *waiting, int ready) {
    jd_wait_end(waiting, TIMED_OUT_IF(!ready && waiting->kind == JD_WAIT_POLL), 0);
    return ready;
}

static int end_poll(struct jd_waiting *waiting, const struct pollfd *polled, nfds_t count, int ready) {
    for (nfds_t index = 0; waiting->self && ready > 0 && index < count; index++)
        if (polled[index].revents)
            note_ready(waiting, polled[index].fd, polled[index].revents & POLLIN);
    if (!ready && count == 1)
        waiting->fd = polled->fd;
    return end(waiting, ready);
}

#define POLL(call)                                                                                               \
    __extension__({                                                                                              \
        struct jd_waiting waiting;                                                                               \
        bool is_esync = CALLED_BY_WINE && jd_esync_poll_begin(&waiting, polled, count);                          \
        if (!is_esync)                                                                                           \
            begin(&waiting, count);                                                                              \
        int ready = (call);                                                                                      \
        is_esync ? jd_esync_poll_end(&waiting, polled, count, ready) : end_poll(&waiting, polled, count, ready); \
    })

EXPORT int __poll_chk(struct pollfd *polled, nfds_t count, int timeout_ms, size_t room);

EXPORT int poll(struct pollfd *polled, nfds_t count, int timeout_ms) {
    return timeout_ms ? POLL(NEXT(poll)(polled, count, timeout_ms)) : NEXT(poll)(polled, count, 0);
}

EXPORT int __poll_chk(struct pollfd *polled, nfds_t count, int timeout_ms, size_t room) {
    return POLL(NEXT(__poll_chk)(polled, count, timeout_ms, room));
}

WRAP_TIMED(int, ppoll, __ppoll64,
           (struct pollfd * polled, nfds_t count, const struct timespec *timeout, const sigset_t *mask),
           POLL(next(polled, count, timeout, mask)))

WRAP_TIMED(int, __ppoll_chk, __ppoll64_chk,
           (struct pollfd * polled, nfds_t count, const struct timespec *timeout, const sigset_t *mask, size_t room),
           POLL(next(polled, count, timeout, mask, room)))
#if __TIMESIZE == 32
SINCE_GLIBC("2.37", __ppoll64_chk);
#endif

static int end_select(struct jd_waiting *waiting, int count, const fd_set *readable, int ready) {
    /* The kernel looks no further than the highest open descriptor, so the set may be shorter than `count` says. */
    for (int fd = 0; waiting->self && ready > 0 && readable && fd < count && fd < FD_SETSIZE && waiting->fd < 0; fd++)
        if (FD_ISSET(fd, readable))
            note_ready(waiting, fd, true);
    return end(waiting, ready);
}

#define SELECT(call)                                   \
    __extension__({                                    \
        struct jd_waiting waiting;                     \
        begin(&waiting, count);                        \
        end_select(&waiting, count, readable, (call)); \
    })

WRAP_TIMED(int, select, __select64,
           (int count, fd_set *restrict readable, fd_set *restrict writable, fd_set *restrict failed,
            struct timeval *restrict timeout),
           SELECT(next(count, readable, writable, failed, timeout)))

WRAP_TIMED(int, pselect, __pselect64,
           (int count, fd_set *restrict readable, fd_set *restrict writable, fd_set *restrict failed,
            const struct timespec *restrict timeout, const sigset_t *restrict mask),
           SELECT(next(count, readable, writable, failed, timeout, mask)))

/* ---- epoll gives back the program's own data in place of a descriptor. ---- */

enum { WATCHES = 1024 };

/* The newest registration for each hash. */
static struct watch {
    uint32_t check;
    int fd;
} watches[WATCHES];

static uint64_t hash_watch(int epoll, uint64_t data) {
    return (data + ((uint64_t)epoll << 48) + 1) * UINT64_C(0x9E3779B97F4A7C15);
}

EXPORT int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event) {
    int result = NEXT(epoll_ctl)(epoll, operation, fd, event);
    if (!result && operation != EPOLL_CTL_DEL) {
        uint64_t hash = hash_watch(epoll, event->data.u64);
        STORE(watches[hash >> 54].fd, fd);
        STORE(watches[hash >> 54].check, (uint32_t)(hash >> 22));
    }
    return result;
}

static void begin_epoll(struct jd_waiting *waiting) {
    if (jd_wine.is_server)
        jd_wineserver_begin_round();
    begin(waiting, true);
}

static int end_epoll(struct jd_waiting *waiting, int epoll, const struct epoll_event *events, int ready) {
    for (int index = 0; waiting->self && index < ready; index++) {
        uint64_t hash = hash_watch(epoll, events[index].data.u64);
        if (LOAD(watches[hash >> 54].check) != (uint32_t)(hash >> 22))
            continue;
        int fd = LOAD(watches[hash >> 54].fd);
        note_ready(waiting, fd, events[index].events & EPOLLIN);
        if (jd_wine.is_server && events[index].events & EPOLLHUP)
            jd_wineserver_hung_up(fd);
    }
    return end(waiting, ready);
}

EXPORT int epoll_wait(int epoll, struct epoll_event *events, int count, int timeout_ms) {
    struct jd_waiting waiting;
    begin_epoll(&waiting);
    return end_epoll(&waiting, epoll, events, NEXT(epoll_wait)(epoll, events, count, timeout_ms));
}

EXPORT int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout_ms, const sigset_t *mask) {
    struct jd_waiting waiting;
    begin_epoll(&waiting);
    return end_epoll(&waiting, epoll, events, NEXT(epoll_pwait)(epoll, events, count, timeout_ms, mask));
}

#define EPOLL_IF_PRESENT(call)                                                    \
    __extension__({                                                               \
        struct jd_waiting waiting;                                                \
        begin_epoll(&waiting);                                                    \
        end_epoll(&waiting, epoll, events, next ? (call) : (errno = ENOSYS, -1)); \
    })

WRAP_TIMED(int, epoll_pwait2, __epoll_pwait2_time64,
           (int epoll, struct epoll_event *events, int count, const struct timespec *timeout, const sigset_t *mask),
           EPOLL_IF_PRESENT(next(epoll, events, count, timeout, mask)))
SINCE_GLIBC("2.35", epoll_pwait2);
#if __TIMESIZE == 32
SINCE_GLIBC("2.35", __epoll_pwait2_time64);
#endif
