#include "recorder/launch/launch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void launch_prepare(struct inheritance *inheritance) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inheritance->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inheritance->on_child);
}

int launch_in_place(const struct inheritance *inheritance, char *const *command, char *const *environment) {
    sigaction(SIGCHLD, &inheritance->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inheritance->mask, NULL);
    execvpe(command[0], command, environment);
    return errno;
}

pid_t launch_child(const struct inheritance *inheritance, char *const *command, char *const *environment) {
    int report[2];
    if (pipe2(report, O_CLOEXEC))
        return -1;
    pid_t child = fork();
    int failure = child < 0 ? errno : 0;
    if (!child) {
        failure = launch_in_place(inheritance, command, environment);
        (void)!write(report[1], &failure, sizeof failure);
        _exit(127);
    }
    close(report[1]);
    if (child > 0 && read(report[0], &failure, sizeof failure) == sizeof failure)
        waitpid(child, NULL, 0);
    close(report[0]);
    errno = failure;
    return failure ? -1 : child;
}

/* The program must not find a SIGCHLD from a child that it never had. */
static void reap_unnoticed(pid_t child, bool was_pending) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGCHLD);
    waitpid(child, NULL, 0);
    if (!was_pending)
        sigtimedwait(&only, NULL, &(struct timespec){0, 0});
}

int launch_detached(struct detached *detached) {
    int ends[2];
    sigset_t pending;
    if (sigpending(&pending) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -1;
    pid_t middle = fork();
    if (!middle) {
        close(ends[0]);
        setsid();
        if (fork())
            _exit(0);
        detached->fd = ends[1];
        return SIDE_RECORDER;
    }
    close(ends[1]);
    if (middle < 0)
        return -1;
    reap_unnoticed(middle, sigismember(&pending, SIGCHLD));
    detached->fd = ends[0];
    errno = EAGAIN;
    return read(ends[0], &(char){0}, 1) == 1 ? SIDE_PROGRAM : -1;
}

void launch_call_off(struct detached *detached) {
    send(detached->fd, "", 1, MSG_NOSIGNAL);
}

/* A successful exec closes the other end; a failed exec writes a byte. */
bool launch_release_program(struct detached *detached) {
    bool started = send(detached->fd, "", 1, MSG_NOSIGNAL) == 1 && !read(detached->fd, &(char){0}, 1);
    close(detached->fd);
    return started;
}

bool launch_error_goes_nowhere(void) {
    struct stat error;
    struct stat nowhere;
    return !fstat(STDERR_FILENO, &error) && !stat("/dev/null", &nowhere) && S_ISCHR(error.st_mode) &&
           error.st_rdev == nowhere.st_rdev;
}

void launch_step_aside(void) {
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup3(nothing, STDIN_FILENO, O_CLOEXEC);
    dup3(nothing, STDOUT_FILENO, O_CLOEXEC);
    close(nothing);
    /* judder's own descriptors are all close-on-exec, and none that it inherited can be. */
    DIR *open_now = opendir("/proc/self/fd");
    for (struct dirent *entry; open_now && (entry = readdir(open_now));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && !fcntl(fd, F_GETFD))
            close(fd);
    }
    if (open_now)
        closedir(open_now);
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

void exit_like(int wait_status) {
    if (!WIFSIGNALED(wait_status))
        exit(WEXITSTATUS(wait_status));
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* the program's core is the one that matters */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number);
}
