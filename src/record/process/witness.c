#include "record/process/witness.h"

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

/* The answer is the question filled in. Its serial number tells it from one that came too late. */
struct question {
    unsigned serial;
    int number;
    int got;
};

static _Noreturn void testify(int fd) {
    prctl(PR_SET_NAME, "jd-witness");
    dup2(fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (struct question question; read(STDIN_FILENO, &question, sizeof question) == sizeof question;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, question.number);
        question.got = sigtimedwait(&wanted, NULL, &PATIENCE) == question.number;
        send(STDIN_FILENO, &question, sizeof question, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness) {
    int ends[2];
    *witness = (struct witness){.pid = -1, .fd = -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    /* A fork with no signal at its end. */
    witness->pid = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (!witness->pid)
        testify(ends[1]);
    close(ends[1]);
    witness->fd = ends[0];
}

static bool ask(struct witness *witness, int number) {
    struct question question = {.serial = ++witness->questions, .number = number};
    if (send(witness->fd, &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) != sizeof question)
        return false;
    while (poll(&(struct pollfd){witness->fd, POLLIN, 0}, 1, ANSWER_WITHIN_MS) == 1 &&
           read(witness->fd, &question, sizeof question) == sizeof question)
        if (question.serial == witness->questions)
            return question.got;
    return false;
}

/* The group may have been stopped, and judder alone continued. */
static void wake(struct witness *witness) {
    siginfo_t stop = {0};
    if (waitid(P_PID, (id_t)witness->pid, &stop, WSTOPPED | WNOHANG | (int)__WCLONE) || !stop.si_pid)
        return;
    kill(witness->pid, SIGCONT);
    ask(witness, SIGCONT);
}

bool witness_got(struct witness *witness, int number) {
    if (witness->pid <= 0)
        return false;
    wake(witness);
    if (!ask(witness, number))
        return false;
    /* Ordinary signals merge, so the witness may have counted as one what is pending here as a second. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    while (number < SIGRTMIN && sigtimedwait(&same, NULL, &(struct timespec){0, 0}) == number && ask(witness, number)) {
    }
    return true;
}

void witness_end(struct witness *witness) {
    if (witness->fd >= 0)
        close(witness->fd);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, (int)__WCLONE);
    }
}
