#include "recorder/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"

static const struct timespec CHECK_EVERY = {0, 50 * MILLISECOND};
/* Between a fork and the child's first record, or across an exec, there is a moment with no recorded process. */
static const int64_t LINGER_NS = 500 * MILLISECOND;

struct supervisor {
    struct recorder *recorder;
    struct signal_probe *signal_probe;
    pid_t program; /* 0 once it has ended */
    int64_t launched_ns;
    int status;
    int64_t stopped_since_ns;
    int stop_request; /* the signal by which the terminal or the user asked judder to stop, or 0 */
    int64_t last_process_ns, end_by_ns;
    bool done;
};

static bool is_stop_request(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_end_request(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

/* As waitpid. It peeks first, since a reaped child's CPU time is only given summed with its children's.
 * The helper that reads binaries is another thread's child, and is not waited for. */
static pid_t next_child(struct supervisor *supervisor, int *status) {
    siginfo_t news = {0};
    struct rusage usage;
    if (waitid(P_ALL, 0, &news, WNOHANG | WNOWAIT | WEXITED | WSTOPPED | WCONTINUED | __WNOTHREAD))
        return -1;
    if (!news.si_pid)
        return 0;
    uint64_t cpu_ns = news.si_pid == supervisor->program ? proc_cpu_ns((uint32_t)news.si_pid) : 0;
    pid_t child = wait4(news.si_pid, status, WNOHANG | WUNTRACED | WCONTINUED, &usage);
    if (child > 0 && child == supervisor->program && (WIFEXITED(*status) || WIFSIGNALED(*status)))
        recorder_note_exit(supervisor->recorder, (uint32_t)child,
                           (struct jd_footprint){(uint64_t)(monotonic_ns() - supervisor->launched_ns), cpu_ns,
                                                 (uint64_t)usage.ru_maxrss * 1024});
    return child;
}

static void reap(struct supervisor *supervisor) {
    int status;
    pid_t child;
    while ((child = next_child(supervisor, &status)) > 0) {
        if (child != supervisor->program)
            continue;
        if (WIFSTOPPED(status)) {
            supervisor->stopped_since_ns = monotonic_ns();
            /* A program that reads Ctrl-Z itself stops only itself, and the shell is waiting for judder. */
            if (WSTOPSIG(status) == SIGTSTP && tcgetpgrp(STDERR_FILENO) == getpgrp())
                supervisor->stop_request = SIGTSTP;
            continue;
        }
        if (supervisor->stopped_since_ns || WIFCONTINUED(status))
            recorder_note_stop(supervisor->recorder, (uint32_t)child, supervisor->stopped_since_ns, monotonic_ns());
        supervisor->stopped_since_ns = 0;
        if (!WIFCONTINUED(status)) {
            supervisor->status = status;
            supervisor->program = 0;
            supervisor->last_process_ns = monotonic_ns();
        }
    }
    supervisor->done |= child < 0 && errno == ECHILD;
}

/* A stop and a continue each wipe out the other where it is pending, in the signal probe too. So the earlier of two
 * that went to the group seems to be for judder alone, and passing it on would undo the later. */
static bool is_superseded(int number) {
    sigset_t pending;
    sigpending(&pending);
    if (number == SIGCONT)
        return sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) || sigismember(&pending, SIGTTOU);
    return is_stop_request(number) && sigismember(&pending, SIGCONT);
}

static void stop_self(int number) {
    if (is_superseded(number))
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

static void pass_on(struct supervisor *supervisor, const siginfo_t *signal) {
    int number = signal->si_signo;
    bool from_process = signal->si_code <= 0;
    /* These are about judder itself: its own pipes, file size and CPU time. */
    if (from_process ? signal->si_pid == getpid() : number == SIGXCPU)
        return;
    bool to_group = signal_probe_got(supervisor->signal_probe, number);
    if (is_superseded(number))
        return;
    if (is_end_request(number))
        recorder_note_end_request(supervisor->recorder);
    if (is_stop_request(number))
        supervisor->stop_request = number;
    if (number == SIGCONT)
        supervisor->stop_request = 0;
    if (number == SIGCONT && to_group)
        recorder_note_stop(supervisor->recorder, 0, 0, monotonic_ns());

    /* What the program left behind may ignore Ctrl-C, and must not hold the terminal. */
    if (!supervisor->program)
        supervisor->end_by_ns =
            min_ns(supervisor->end_by_ns, is_end_request(number) ? monotonic_ns() + LINGER_NS : TIME_MAX);
    else if (from_process && signal->si_pid == supervisor->program && !to_group)
        kill(getppid(), number); /* the program meant its parent, as when a server says it is ready */
    else if (signal->si_code == SI_QUEUE)
        sigqueue(supervisor->program, number, signal->si_value);
    else if (!to_group || getpgid(supervisor->program) != getpgrp())
        kill(supervisor->program, number);
}

static bool last_process_has_gone(struct recorder *recorder, int64_t *last_process_ns) {
    if (recorder_has_processes(recorder))
        *last_process_ns = monotonic_ns();
    return monotonic_ns() - *last_process_ns > LINGER_NS;
}

int supervise_child(struct recorder *recorder, pid_t program, int64_t launched_ns, struct signal_probe *signal_probe) {
    struct supervisor supervisor = {recorder, signal_probe, program, launched_ns, .end_by_ns = TIME_MAX};
    sigset_t all;
    sigfillset(&all);
    while (!supervisor.done) {
        siginfo_t signal;
        int number = sigtimedwait(&all, &signal, supervisor.program ? NULL : &CHECK_EVERY);
        if (number > 0 && number != SIGCHLD)
            pass_on(&supervisor, &signal);
        reap(&supervisor);
        /* The shell must not see the job stop before the program has put the terminal in order. */
        if (supervisor.stop_request && (supervisor.stopped_since_ns || !supervisor.program)) {
            stop_self(supervisor.stop_request);
            supervisor.stop_request = 0;
        }
        if (!supervisor.program)
            supervisor.done |=
                last_process_has_gone(recorder, &supervisor.last_process_ns) || monotonic_ns() > supervisor.end_by_ns;
    }
    return supervisor.status;
}

static bool is_alive(pid_t pid) {
    char status[128];
    const char *name_end = proc_read(status, sizeof status, "/proc/%d/stat", pid) ? strrchr(status, ')') : NULL;
    return name_end && name_end[1] && name_end[2] != 'Z';
}

/* Sleeps until the process ends or a signal is pending. Before Linux 5.3 it returns at once. */
static void await_end_or_signal(pid_t pid, const sigset_t *signals) {
    struct pollfd awaited[] = {{(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0},
                               {signalfd(-1, signals, SFD_CLOEXEC), POLLIN, 0}};
    if (awaited[0].fd >= 0 && awaited[1].fd >= 0)
        poll(awaited, COUNT_OF(awaited), -1);
    for (size_t index = 0; index < COUNT_OF(awaited); index++)
        if (awaited[index].fd >= 0)
            close(awaited[index].fd);
}

/* A service manager asks the recorder to end along with the program, and so it does, but only after the program. */
void supervise_detached(struct recorder *recorder, pid_t program) {
    sigset_t all;
    sigfillset(&all);
    int64_t last_process_ns = monotonic_ns();
    for (bool alive = true; alive || !last_process_has_gone(recorder, &last_process_ns);) {
        if (alive) {
            await_end_or_signal(program, &all);
            last_process_ns = monotonic_ns() - LINGER_NS * 3 / 4;
        }
        if (is_end_request(sigtimedwait(&all, NULL, &CHECK_EVERY)))
            recorder_note_end_request(recorder);
        if (alive && !is_alive(program)) {
            alive = false;
            recorder_note_exit(recorder, 0, (struct jd_footprint){0});
        }
    }
}

void supervise_attached(pid_t program, int64_t duration_ns) {
    sigset_t all;
    sigfillset(&all);
    int64_t end_ns = duration_ns ? monotonic_ns() + duration_ns : TIME_MAX;
    while (is_alive(program) && monotonic_ns() < end_ns && !is_end_request(sigtimedwait(&all, NULL, &CHECK_EVERY))) {
    }
}
