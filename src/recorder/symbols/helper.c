#include "recorder/symbols/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"

enum { POLL_SLICE_MS = 100, REAP_WITHIN_MS = 1000 };

static struct {
    unsigned starts;
    int socket, life_pipe;
    _Atomic pid_t pid;
    _Atomic int64_t ended_cpu_ns;
    _Atomic uint64_t ended_peak_bytes;
} helper;

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static bool send_message(int socket, const struct helper_message *message) {
    union descriptor_space control = {.bytes = {0}};
    control.header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &message->fd, sizeof(int));
    /* The first byte tells an empty message from the end of the stream. */
    struct msghdr header = {.msg_iov = (struct iovec[]){{&(char){0}, 1}, {message->bytes, message->size}},
                            .msg_iovlen = 2,
                            .msg_control = &control,
                            .msg_controllen = message->fd < 0 ? 0 : sizeof control};
    return sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static bool receive_message(int socket, struct helper_message *message) {
    union descriptor_space control;
    struct msghdr header = {.msg_iov = (struct iovec[]){{&(char){0}, 1}, {message->bytes, message->size}},
                            .msg_iovlen = 2,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    if (size <= 0)
        return false;
    message->size = (size_t)size - 1;
    message->fd = -1;
    if (CMSG_FIRSTHDR(&header))
        memcpy(&message->fd, CMSG_DATA(&control.header), sizeof(int));
    return true;
}

/* The kernel kills the helper, even one that is stopped or blocked, when the recorder's end of the pipe closes.
 * PR_SET_PDEATHSIG would do so too early, at the end of the thread that forked. */
static void die_with_pipe(int fd) {
    fcntl(fd, F_SETOWN, getpid());
    fcntl(fd, F_SETSIG, SIGKILL);
    fcntl(fd, F_SETFL, O_ASYNC);
}

static void isolate(int socket, int life_pipe) {
    prctl(PR_SET_NAME, "judder-symbols");
    prctl(PR_SET_DUMPABLE, 0); /* a crash leaves no core file, and no crash dialog */
    setpgid(0, 0);
    /* A crash must end this process, and not run the recorder's handlers. */
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    dup2(socket, STDIN_FILENO);
    die_with_pipe(dup2(life_pipe, STDOUT_FILENO));
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    closefrom(STDERR_FILENO + 1); /* for the sanitizer's report */
#else
    closefrom(STDERR_FILENO);
#endif
}

/* Registered last, so exit runs it first: the parent's other handlers and buffered output are not the helper's. */
static void leave_at_once(void) {
    _exit(1);
}

static _Noreturn void run_helper(helper_server *serve, int socket, int life_pipe) {
    static _Alignas(max_align_t) char request_bytes[HELPER_MESSAGE_BYTES], reply_bytes[HELPER_MESSAGE_BYTES];
    isolate(socket, life_pipe);
    if (atexit(leave_at_once))
        _exit(1);
    for (;;) {
        struct helper_message request = {request_bytes, sizeof request_bytes, -1};
        struct helper_message reply = {reply_bytes, 0, -1};
        if (!receive_message(STDIN_FILENO, &request))
            _exit(0);
        serve(&request, &reply);
        if (!send_message(STDIN_FILENO, &reply))
            _exit(1);
    }
}

static int64_t timeval_ns(struct timeval time) {
    return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

/* A process that waits for a dead disk may not die at once, and is then left behind. */
void helper_stop(void) {
    pid_t pid = helper.pid;
    struct rusage usage = {0};
    if (!pid)
        return;
    for (int waited_ms = 0; waited_ms < REAP_WITHIN_MS && !wait4(pid, NULL, WNOHANG, &usage); waited_ms++) {
        kill(pid, SIGKILL);
        poll(NULL, 0, 1);
    }
    close(helper.socket);
    close(helper.life_pipe);
    helper.pid = 0;
    helper.ended_cpu_ns += timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    if ((uint64_t)usage.ru_maxrss * 1024 > helper.ended_peak_bytes)
        helper.ended_peak_bytes = (uint64_t)usage.ru_maxrss * 1024;
}

unsigned helper_running(void) {
    return helper.pid ? helper.starts : 0;
}

unsigned helper_start(helper_server *serve) {
    if (helper.pid || helper.starts == HELPER_MAX_STARTS)
        return helper_running();
    if (!helper.starts++)
        atexit(helper_stop);
    int sockets[2] = {-1, -1};
    int pipe_ends[2] = {-1, -1};
    bool connected = !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) && !pipe2(pipe_ends, O_CLOEXEC);
    pid_t pid = connected ? fork() : -1;
    if (!pid)
        run_helper(serve, sockets[1], pipe_ends[0]);
    close(sockets[1]);
    close(pipe_ends[0]);
    if (pid < 0) {
        close(sockets[0]);
        close(pipe_ends[1]);
        return 0;
    }
    helper.socket = sockets[0];
    helper.life_pipe = pipe_ends[1];
    helper.pid = pid;
    return helper.starts;
}

/* Counts slices and not the clock, so that time for which both processes were frozen is no hang. */
static bool await_reply(int timeout_ms) {
    for (int waited_ms = 0; waited_ms < timeout_ms;) {
        int ready = poll(&(struct pollfd){helper.socket, POLLIN, 0}, 1, POLL_SLICE_MS);
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0;
        waited_ms += ready ? 0 : POLL_SLICE_MS;
    }
    return false;
}

enum helper_outcome helper_call(const struct helper_message *request, struct helper_message *reply, int timeout_ms) {
    bool sent = send_message(helper.socket, request);
    if (sent && await_reply(timeout_ms) && receive_message(helper.socket, reply))
        return HELPER_REPLIED;
    helper_stop();
    return sent ? HELPER_FAILED : HELPER_WAS_GONE;
}

struct helper_usage helper_usage(void) {
    return (struct helper_usage){helper.pid, helper.ended_cpu_ns, helper.ended_peak_bytes};
}
