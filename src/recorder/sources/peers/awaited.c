#include "recorder/sources/peers/awaited.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

enum form { OTHER, POLL_ARRAY, SELECT_SETS, EPOLL_SET, FILE_LOCK, FILE_CONTROL };

static enum form form_of(long call) {
    static const struct {
        long call;
        enum form form;
    } FORMS[] = {
        // clang-format off
        {SYS_ppoll, POLL_ARRAY}, {SYS_pselect6, SELECT_SETS}, {SYS_epoll_pwait, EPOLL_SET},
        {SYS_epoll_pwait2, EPOLL_SET}, {SYS_flock, FILE_LOCK}, {SYS_fcntl, FILE_CONTROL},
#ifdef SYS_poll
        {SYS_poll, POLL_ARRAY}, {SYS_epoll_wait, EPOLL_SET},
#endif
#ifdef SYS_fcntl64
        {SYS_fcntl64, FILE_CONTROL}, {SYS_ppoll_time64, POLL_ARRAY}, {SYS_pselect6_time64, SELECT_SETS},
#endif
        // clang-format on
    };
    for (size_t index = 0; index < COUNT_OF(FORMS); index++)
        if (FORMS[index].call == call)
            return FORMS[index].form;
    return OTHER;
}

struct list {
    uint32_t tid;
    struct awaited *items;
    size_t count; /* it goes on past MAX_AWAITED */
};

static void add(struct list *list, int fd, enum access access) {
    if (fd >= 0 && list->count++ < MAX_AWAITED)
        list->items[list->count - 1] = (struct awaited){list->tid, fd, access};
}

static void add_poll_array(struct list *list, uint32_t pid, uint64_t address, uint64_t count) {
    struct pollfd entries[MAX_AWAITED];
    if (count > MAX_AWAITED ||
        proc_read_memory(pid, address, entries, count * sizeof *entries) < count * sizeof *entries)
        return;
    for (size_t index = 0; index < count; index++)
        add(list, entries[index].fd, entries[index].events & POLLOUT ? ACCESS_WRITE : ACCESS_READ);
}

static void add_select_set(struct list *list, uint32_t pid, uint64_t address, uint64_t count, enum access access) {
    uint8_t bits[FD_SETSIZE / 8] = {0};
    if (address && count <= FD_SETSIZE)
        proc_read_memory(pid, address, bits, (count + 7) / 8);
    for (unsigned fd = 0; fd < count && fd < FD_SETSIZE; fd++)
        if (bits[fd / 8] >> fd % 8 & 1)
            add(list, (int)fd, access);
}

/* Each member has a line "tfd: 5 events: 19 data: ...". */
static void add_epoll_set(struct list *list, uint32_t pid, int epoll) {
    char text[2048];
    proc_read(text, sizeof text, "/proc/%u/fdinfo/%d", pid, epoll);
    for (char *at = text; (at = strstr(at, "tfd:"));) {
        int fd = (int)strtol(at + strlen("tfd:"), &at, 10);
        const char *events = strchr(at, ':');
        add(list, fd, events && strtoul(events + 1, NULL, 16) & EPOLLOUT ? ACCESS_WRITE : ACCESS_READ);
    }
}

size_t find_awaited(uint32_t pid, const struct seen_thread *thread, struct awaited awaited[MAX_AWAITED]) {
    enum { F_SETLKW_OF_32_BITS = 14 };
    const uint64_t *arguments = thread->state.arguments;
    struct list list = {thread->tid, awaited, 0};
    enum form form = form_of(thread->state.call);
    if (thread->wait == JD_WAIT_READ || thread->wait == JD_WAIT_WRITE) {
        add(&list, (int)arguments[0], thread->wait == JD_WAIT_READ ? ACCESS_READ : ACCESS_WRITE);
    } else if (form == POLL_ARRAY) {
        add_poll_array(&list, pid, arguments[0], arguments[1]);
    } else if (form == SELECT_SETS) {
        add_select_set(&list, pid, arguments[1], arguments[0], ACCESS_READ);
        add_select_set(&list, pid, arguments[2], arguments[0], ACCESS_WRITE);
    } else if (form == EPOLL_SET) {
        add_epoll_set(&list, pid, (int)arguments[0]);
    } else if (form == FILE_LOCK ||
               (form == FILE_CONTROL &&
                (arguments[1] == F_SETLKW || arguments[1] == F_OFD_SETLKW || arguments[1] == F_SETLKW_OF_32_BITS))) {
        add(&list, (int)arguments[0], ACCESS_LOCK);
    }
    return list.count <= MAX_AWAITED ? list.count : 0;
}
