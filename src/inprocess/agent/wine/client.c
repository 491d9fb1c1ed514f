/* A request and its reply are one wait for wineserver. The read of a wake-up is a wait on a Windows object.
 *
 * The server's agent tells which request led to each wake-up. But the server may have been running before judder was.
 * So a request about a handle that another thread waits on is also recorded as a hint that it released that handle. */
#include "inprocess/agent/wine/client.h"

#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wine/awaited.h"
#include "inprocess/agent/wine/names.h"
#include "inprocess/agent/wine/protocol.h"

static THREAD_LOCAL struct connection {
    bool is_open;
    bool is_pending; /* the last reply said so */
    int request_fd;
    int wait_fd;               /* 0 until the thread first waits */
    uint64_t request_ticks;    /* of the request that has no reply yet, or 0 */
    struct jd_awaited handles; /* of the last request, if that was to wait; they lie on the thread's stack */
} connection;

/* A thread makes its first request before it runs any Windows code, which might write anything to any pipe. */
static bool is_request(int fd, const struct iovec *parts) {
    if (parts[0].iov_len != sizeof(struct wine_request))
        return false;
    if (connection.is_open)
        return fd == connection.request_fd;
    const struct wine_request *request = parts[0].iov_base;
    if (fd <= STDERR_FILENO || !jd_descriptor_object(fd, JD_OUTGOING) || request->data_size)
        return false;
    connection = (struct connection){true, .request_fd = fd};
    jd_wine_thread_begins(request);
    return true;
}

static void hint_at_release(uint32_t handle, bool may_unlock) {
    if (jd_awaited_note_release(JD_HANDLE_OBJECTS | handle))
        jd_release_for(JD_HANDLE_OBJECTS | handle, may_unlock ? JD_RELEASE_UNLOCKS : 0, 0);
}

/* The data of other requests may be the program's own, at a bad address. That of a wait lies a few frames above the
 * request, on the same stack. */
static bool is_on_stack(const struct iovec *data, const struct wine_request *request) {
    enum { FEW_FRAMES_BYTES = 16 << 10 };
    return (uintptr_t)data->iov_base - (uintptr_t)request < FEW_FRAMES_BYTES;
}

/* Returns false if the data is not that of a request to wait. */
static bool note_handles(const struct wine_request *request, const struct iovec *data) {
    const struct wine_select *select = data->iov_base;
    size_t count = data->iov_len / sizeof(uint32_t) - 1;
    if (data->iov_len % sizeof(uint32_t) || count < 1 || count > WINE_MOST_HANDLES || !is_on_stack(data, request))
        return false;
    if (select->operation == WINE_SIGNAL_AND_WAIT && count == 2)
        hint_at_release(select->handles[--count], false);
    else if (select->operation != WINE_WAIT_ANY && select->operation != WINE_WAIT_ALL)
        return false;
    connection.handles =
        (struct jd_awaited){JD_HANDLE_OBJECTS, select->handles, (uint32_t)count, select->operation == WINE_WAIT_ALL};
    return true;
}

bool jd_wine_client_sending(int fd, const struct iovec *parts, int count) {
    if (!is_request(fd, parts))
        return false;
    const struct wine_request *request = parts[0].iov_base;
    connection.handles.count = 0;
    if (count == 2)
        jd_wine_note_description(request, &parts[1]);
    if (count < 3 || !note_handles(request, &parts[2]))
        hint_at_release(request->arguments[0], wine_request_may_unlock(request));
    jd_release(jd_descriptor_object(fd, JD_OUTGOING));
    connection.request_ticks = jd_ticks();
    return true;
}

void jd_wine_client_withdraw(void) {
    connection.request_ticks = 0;
}

/* The wait is counted from the request, since the server may take the thread's CPU during the write already. */
static ssize_t read_reply(int fd, struct wine_reply *reply) {
    struct jd_waiting waiting;
    jd_wait_begin(&waiting, JD_WAIT_WINESERVER, jd_descriptor_object(fd, JD_INCOMING));
    waiting.start_ticks = connection.request_ticks;
    ssize_t size = NEXT(read)(fd, reply, sizeof *reply);
    jd_wait_end(&waiting, 0, 0);
    if (size == sizeof *reply) {
        connection.request_ticks = 0;
        connection.is_pending = reply->status == WINE_STATUS_PENDING;
        jd_wine_note_reply(reply);
    }
    return size;
}

static ssize_t read_wake_up(int fd, struct wine_wake_up *wake_up) {
    /* A signal's handler may make requests of its own during the wait. */
    const struct jd_awaited handles = connection.handles;
    struct jd_waiting waiting;
    jd_awaited_begin(&handles);
    jd_wait_begin(&waiting, JD_WAIT_WINDOWS_OBJECT, jd_descriptor_object(fd, JD_INCOMING));
    ssize_t size = NEXT(read)(fd, wake_up, sizeof *wake_up);
    uint32_t status = size == sizeof *wake_up ? wake_up->status : UINT32_MAX;
    bool timed_out = status == WINE_STATUS_TIMEOUT;
    jd_wait_end(&waiting, TIMED_OUT_IF(timed_out), jd_awaited_ender(&handles, timed_out ? 0 : status));
    jd_awaited_end(&handles);
    connection.handles.count = 0;
    return size;
}

bool jd_wine_client_read(int fd, void *data, size_t size, ssize_t *result) {
    if (connection.request_ticks && size == sizeof(struct wine_reply)) {
        *result = read_reply(fd, data);
        return true;
    }
    if (size != sizeof(struct wine_wake_up))
        return false;
    if (connection.is_pending && connection.handles.count)
        connection.wait_fd = fd;
    connection.is_pending = false;
    if (!connection.wait_fd || fd != connection.wait_fd)
        return false;
    *result = read_wake_up(fd, data);
    return true;
}
