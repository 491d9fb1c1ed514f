/* Signals, their masks and handlers, and calls that they cut short. */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "scene.h"

static volatile sig_atomic_t caught;

static void count_signal(int number) {
    (void)number;
    caught++;
}

static void print_set(const char *name, const sigset_t *set) {
    printf("%s:", name);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(set, number) == 1)
            printf(" %d", number);
    puts("");
}

static void *print_mask(void *unused) {
    sigset_t mask;
    get_sampled();
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    print_set("blocked", &mask);
    return unused;
}

static void initial_state(void) {
    join(start_thread(print_mask, NULL));
    print_mask(NULL);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (!sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL)
            printf("%d is %s\n", number, action.sa_handler == SIG_IGN ? "ignored" : "handled");
    }
    stack_t alternate;
    sigaltstack(NULL, &alternate);
    SEE(alternate.ss_flags);
    SEE(SIGRTMIN);
    SEE(SIGRTMAX);
}

static void all_blocked(void) {
    sigset_t all;
    sigset_t pending;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    int fd = signalfd(-1, &all, SFD_NONBLOCK);
    get_sampled();
    sigpending(&pending);
    print_set("pending", &pending);
    struct signalfd_siginfo information;
    SEE(read(fd, &information, sizeof information));
    SEE(sigtimedwait(&all, NULL, &(struct timespec){0, MS}));
    sigemptyset(&all);
    SEE(ppoll(NULL, 0, &(struct timespec){0, MS}, &all));
}

static void all_handled(void) {
    for (int number = 1; number < NSIG; number++)
        signal(number, count_signal);
    get_sampled();
    SEE(caught);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    get_sampled();
}

/* As launchers do between fork and exec, so that the C library's own signals are reset too. */
static void reset_by_system_call(void) {
    pid_t child = fork();
    if (!child) {
        const long default_action[4] = {0};
        for (int number = 1; number < NSIG; number++)
            syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
        get_sampled();
        _exit(0);
    }
    SEE(status_of(child));
}

static void own_profiler(void) {
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (caught < 5)
        work_for(MS);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

/* Each call follows work, so that a sample is often due just as it starts. */
static void never_interrupted(void) {
    int epoll = epoll_create1(0);
    int failures = 0;
    for (int round = 0; round < 300; round++) {
        struct timespec moment = {0, 20000};
        work_for(MS / 4);
        failures += nanosleep(&moment, NULL) != 0;
        failures += ppoll(NULL, 0, &moment, NULL) != 0;
        failures += select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) != 0;
        failures += epoll_wait(epoll, &(struct epoll_event){0}, 1, round % 20 == 0) != 0;
    }
    SEE(failures);
}

static void still_interrupted(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    SEE(read(ends[0], &(char){0}, 1) < 0 && errno == EINTR);
    SEE(poll(NULL, 0, -1) < 0 && errno == EINTR);
    SEE(sleep(1000) > 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static pthread_barrier_t changed;

static void *print_ids_afterwards(void *unused) {
    get_sampled();
    pthread_barrier_wait(&changed);
    printf("a thread is %ld:%ld\n", syscall(SYS_geteuid), syscall(SYS_getegid));
    return unused;
}

/* The C library carries these to every thread by the signal that judder samples with. */
static void change_user(void) {
    enum { THREADS = 3, NOBODY = 65534 };
    pthread_t threads[THREADS];
    pthread_barrier_init(&changed, NULL, THREADS + 1);
    for (int index = 0; index < THREADS; index++)
        threads[index] = start_thread(print_ids_afterwards, NULL);
    for (int round = 0; round < 20; round++) {
        work_for(MS);
        REQUIRE(!setgid(getgid()) && !setuid(getuid()));
    }
    if (!getuid())
        REQUIRE(!setgid(NOBODY) && !setuid(NOBODY));
    pthread_barrier_wait(&changed);
    for (int index = 0; index < THREADS; index++)
        join(threads[index]);
}

PLAY(SCENE(initial_state), SCENE(all_blocked), SCENE(all_handled), SCENE(reset_by_system_call), SCENE(own_profiler),
     SCENE(never_interrupted), SCENE(still_interrupted), SCENE(change_user))
