#include "record/witness.h"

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

static _Noreturn void testify(int fd) {
    prctl(PR_SET_NAME, "jd-witness");
    dup2(fd, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (unsigned char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        unsigned char answer = sigtimedwait(&wanted, NULL, &PATIENCE) == number ? number : 0;
        send(STDIN_FILENO, &answer, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness) {
    int ends[2];
    *witness = (struct witness){-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return;
    /* A fork with no signal at its end. */
    witness->pid = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (!witness->pid)
        testify(ends[1]);
    close(ends[1]);
    witness->fd = ends[0];
}

bool witness_got(const struct witness *witness, int number) {
    unsigned char byte = (unsigned char)number;
    return witness->pid > 0 && send(witness->fd, &byte, 1, MSG_NOSIGNAL) == 1 &&
           poll(&(struct pollfd){witness->fd, POLLIN, 0}, 1, ANSWER_WITHIN_MS) == 1 &&
           read(witness->fd, &byte, 1) == 1 && byte == number;
}

void witness_end(struct witness *witness) {
    if (witness->fd >= 0)
        close(witness->fd);
    if (witness->pid > 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, (int)__WCLONE);
    }
}
