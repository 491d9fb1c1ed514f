#include "recorder/launch/signal_probe.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"

/* A service manager signals its processes one by one. */
static const struct timespec PATIENCE = {0, 10 * MILLISECOND};

enum { ANSWER_WITHIN_MS = 1000 };

/* The reply is the request, filled in. The serial number tells it from a late reply to an earlier request. */
struct request {
    unsigned serial;
    int number;
    int got;
};

static _Noreturn void answer_requests(int fd) {
    prctl(PR_SET_NAME, "jd-witness");
    dup2(fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (struct request request; read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, request.number);
        request.got = sigtimedwait(&wanted, NULL, &PATIENCE) == request.number;
        send(STDIN_FILENO, &request, sizeof request, MSG_NOSIGNAL);
    }
    _exit(0);
}

void signal_probe_start(struct signal_probe *signal_probe) {
    int ends[2];
    *signal_probe = (struct signal_probe){.pid = -1, .fd = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    /* Like fork, but the child sends no SIGCHLD when it ends. */
    signal_probe->pid = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (!signal_probe->pid)
        answer_requests(ends[1]);
    close(ends[1]);
    signal_probe->fd = ends[0];
}

static bool ask(struct signal_probe *signal_probe, int number) {
    struct request request = {.serial = ++signal_probe->requests, .number = number};
    if (send(signal_probe->fd, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT) != sizeof request)
        return false;
    while (poll(&(struct pollfd){signal_probe->fd, POLLIN, 0}, 1, ANSWER_WITHIN_MS) == 1 &&
           read(signal_probe->fd, &request, sizeof request) == sizeof request)
        if (request.serial == signal_probe->requests)
            return request.got;
    return false;
}

/* The group may have been stopped, and judder alone continued. */
static void wake(struct signal_probe *signal_probe) {
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)signal_probe->pid, &stop, WSTOPPED | WNOHANG | (int)__WCLONE) || !stop.si_pid)
        return;
    kill(signal_probe->pid, SIGCONT);
    ask(signal_probe, SIGCONT);
}

bool signal_probe_got(struct signal_probe *signal_probe, int number) {
    if (signal_probe->pid <= 0)
        return false;
    wake(signal_probe);
    if (!ask(signal_probe, number))
        return false;
    /* Ordinary signals merge, so the signal probe may have seen one signal where this process has a second pending. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    while (number < SIGRTMIN && sigtimedwait(&same, NULL, &(struct timespec){0, 0}) == number &&
           ask(signal_probe, number)) {
    }
    return true;
}

void signal_probe_end(struct signal_probe *signal_probe) {
    if (signal_probe->fd >= 0)
        close(signal_probe->fd);
    if (signal_probe->pid > 0) {
        kill(signal_probe->pid, SIGKILL);
        waitpid(signal_probe->pid, NULL, (int)__WCLONE);
    }
}
