/* Programs that a test steers. Each prints its process id when it is ready. */
#include <grp.h>

#include "scene.h"

static void say_ready(void) {
    printf("%d\n", getpid());
}

static void wait_for_line(void) {
    say_ready();
    for (int letter = 0; letter != '\n' && letter != EOF;)
        letter = getchar();
}

/* Prints each signal, until the last real-time one, which comes after all others that are pending. */
static void print_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    say_ready();
    for (siginfo_t signal = {0}; signal.si_signo != SIGRTMAX;)
        if (sigwaitinfo(&all, &signal) > 0)
            printf("%d\n", signal.si_signo);
}

static void print_signals_in_own_group(void) {
    REQUIRE(!setpgid(0, 0));
    print_signals();
}

/* Far more than the rings hold, and then a child, which looks for the recorder anew. */
static void flood_after_line(void) {
    wait_for_line();
    for (int done = 0; done < 100000; done++)
        eglSwapBuffers(NULL, NULL);
    get_sampled();
    pid_t child = fork();
    if (!child)
        _exit(execl(own_path, own_path, "child", NULL));
    SEE(status_of(child));
}

static void echo_lines(void) {
    say_ready();
    for (char line[80]; fgets(line, sizeof line, stdin);)
        printf("read %s", line);
}

static void drop_root(void) {
    enum { NOBODY = 65534 };
    REQUIRE(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
    pid_t child = fork();
    if (!child)
        _exit(execl(own_path, own_path, "child", NULL));
    SEE(status_of(child));
}

PLAY(SCENE(wait_for_line), SCENE(print_signals), SCENE(print_signals_in_own_group), SCENE(flood_after_line),
     SCENE(echo_lines), SCENE(drop_root))
