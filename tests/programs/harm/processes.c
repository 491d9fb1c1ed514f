/* Every way to start a process, and to end one. */
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "scene.h"

#define CHILD_WORDS ((char *[]){own_path, "child", NULL})

static char *no_variables[] = {NULL};

static void carry_on_in(pid_t child) {
    if (!child) {
        get_sampled();
        present_some();
        _exit(3);
    }
    SEE(status_of(child));
}

static void by_fork(void) {
    carry_on_in(fork());
}

static void by_fork_without_handlers(void) {
    carry_on_in(_Fork());
}

static void by_clone(void) {
    carry_on_in((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void *fork_here(void *unused) {
    by_fork();
    return unused;
}

static void by_fork_in_thread(void) {
    join(start_thread(fork_here, NULL));
}

static void by_vfork(void) {
    char **words = CHILD_WORDS;
    pid_t child = vfork();
    if (!child) {
        execve(words[0], words, no_variables);
        _exit(1);
    }
    SEE(status_of(child));
}

static void by_spawn(void) {
    pid_t child = 0;
    SEE(posix_spawn(&child, "/no/such/program", NULL, NULL, CHILD_WORDS, environ));
    SEE(posix_spawn(&child, own_path, NULL, NULL, CHILD_WORDS, no_variables));
    SEE(status_of(child));
    SEE(posix_spawnp(&child, own_path, NULL, NULL, CHILD_WORDS, environ));
    SEE(status_of(child));
}

static void by_shell(void) {
    setenv("PROGRAM", own_path, 1);
    SEE(system("env -i \"$PROGRAM\" child; exit 4"));
    SEE(pclose(popen("\"$PROGRAM\" child", "w")));
}

enum { EXEC_FORMS = 9 };

static int exec_in_form(int form) {
    switch (form) {
    case 0:
        return execl(own_path, own_path, "child", NULL);
    case 1:
        return execle(own_path, own_path, "child", NULL, no_variables);
    case 2:
        return execlp(own_path, own_path, "child", NULL);
    case 3:
        return execv(own_path, CHILD_WORDS);
    case 4:
        return execve(own_path, CHILD_WORDS, no_variables);
    case 5:
        return execvp(own_path, CHILD_WORDS);
    case 6:
        return execvpe(own_path, CHILD_WORDS, no_variables);
    case 7:
        return fexecve(open(own_path, O_RDONLY | O_CLOEXEC), CHILD_WORDS, no_variables);
    default:
        return execveat(AT_FDCWD, own_path, CHILD_WORDS, no_variables, 0);
    }
}

static void by_each_exec(void) {
    for (int form = 0; form < EXEC_FORMS; form++) {
        pid_t child = fork();
        if (!child) {
            clearenv();
            work_for(5 * MS);
            _exit(exec_in_form(form));
        }
        SEE(status_of(child));
    }
}

static void say_goodbye(void) {
    usleep(3000);
    puts("goodbye");
}

static void end_by_exit(void) {
    atexit(say_goodbye);
    exit(5);
}

static void end_by_quick_exit(void) {
    at_quick_exit(say_goodbye);
    quick_exit(5);
}

static void end_at_once(void) {
    atexit(say_goodbye);
    _exit(5);
}

static void end_by_abort(void) {
    abort();
}

static void end_by_kill(void) {
    raise(SIGKILL);
}

static void *outlive(void *main_thread) {
    join(*(pthread_t *)main_thread);
    get_sampled();
    puts("the last thread");
    return NULL;
}

static void end_main_thread_first(void) {
    static pthread_t main_thread;
    main_thread = pthread_self();
    atexit(say_goodbye);
    start_thread(outlive, &main_thread);
    pthread_exit(NULL);
}

PLAY(SCENE(by_fork), SCENE(by_fork_without_handlers), SCENE(by_clone), SCENE(by_fork_in_thread), SCENE(by_vfork),
     SCENE(by_spawn), SCENE(by_shell), SCENE(by_each_exec), SCENE(end_by_exit), SCENE(end_by_quick_exit),
     SCENE(end_at_once), SCENE(end_by_abort), SCENE(end_by_kill), SCENE(end_main_thread_first))
