/* Starts a program through pidfd_spawn with an empty environment, and ends as that program does.
 *
 * Built with -DSTAND_IN, this is a library that has the function, for a C library that is older than the function.
 */
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loop.h"

__typeof__(posix_spawn) pidfd_spawn;

#ifdef STAND_IN
int pidfd_spawn(int *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const arguments[restrict],
                char *const environment[restrict]) {
    (void)actions, (void)attributes;
    pid_t pid = fork();
    if (!pid)
        _exit((int)syscall(SYS_execve, path, arguments, environment));
    *child = (int)syscall(SYS_pidfd_open, pid, 0);
    return 0;
}
#else
int main(int count, char **words) {
    int child = -1;
    int status = 0;
    REQUIRE(count > 1 && !pidfd_spawn(&child, words[1], NULL, NULL, words + 1, (char *[]){NULL}));
    REQUIRE(child >= 0 && wait(&status) > 0);
    return WEXITSTATUS(status);
}
#endif
