/* Programs that have the kernel kill them for system calls which they never make. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "scene.h"

#define KILL_FOR(name) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    KILL_FOR(flock),
    KILL_FOR(ftruncate),
    KILL_FOR(getrusage),
    KILL_FOR(timer_create),
    KILL_FOR(timer_delete),
    KILL_FOR(process_vm_readv),
    KILL_FOR(faccessat),
    KILL_FOR(rt_sigreturn),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
};

static struct sock_fprog filter = {COUNT_OF(rules), rules};

static void *work_and_wait(void *unused) {
    get_sampled();
    usleep(5000);
    return unused;
}

static void by_prctl(void) {
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
    join(start_thread(work_and_wait, NULL));
    work_and_wait(NULL);
}

static void for_all_threads(void) {
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    REQUIRE(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
    join(start_thread(work_and_wait, NULL));
}

static void then_exec(void) {
    by_prctl();
    pid_t child = fork();
    if (!child)
        _exit(execl("/usr/bin/env", "env", own_path, "child", NULL));
    SEE(status_of(child));
}

/* A filter that the kernel does not take must cost nothing. */
static void refused(void) {
    struct sock_filter no_way_out[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    SEE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, 8) ? errno : 0);
    SEE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, (void *)8}) ? errno : 0);
    SEE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, no_way_out}) ? errno : 0);
    pid_t child = fork();
    if (!child)
        _exit(execl(own_path, own_path, "child", NULL));
    SEE(status_of(child));
}

static void *keep_waiting(void *unused) {
    for (;;)
        usleep(50);
    return unused;
}

/* The filter arrives while the agent is making calls on other threads. */
static void amid_busy_threads(void) {
    int killed = 0;
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (!child) {
            for (int thread = 0; thread < 8; thread++)
                start_thread(keep_waiting, NULL);
            usleep(1000);
            REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
            REQUIRE(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
            _exit(usleep(1000));
        }
        killed += status_of(child) != 0;
    }
    SEE(killed);
}

static void strict(void) {
    pid_t child = fork();
    if (!child) {
        /* This fails where there is a filter already, as in a container. */
        if (!prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT))
            (void)!write(STDOUT_FILENO, "strict\n", 7);
        syscall(SYS_exit, 0);
    }
    SEE(status_of(child));
}

PLAY(SCENE(by_prctl), SCENE(for_all_threads), SCENE(then_exec), SCENE(refused), SCENE(amid_busy_threads), SCENE(strict))
