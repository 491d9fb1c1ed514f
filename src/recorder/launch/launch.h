/* Starting the program exactly as the caller would have, but for the environment. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

/* What judder changes for its own sake, and the program must get back. */
struct inheritance {
    sigset_t mask;
    struct sigaction on_child;
};

/* Blocks every signal. Also fills a closed standard descriptor, so that no file of judder's gets its number. */
void launch_prepare(struct inheritance *inheritance);

/* Replaces this process with the program. Returns the errno if it could not. */
int launch_in_place(const struct inheritance *inheritance, char *const *command, char *const *environment);

/* Starts the program as a child. Returns its pid, or -1 with errno set. */
pid_t launch_child(const struct inheritance *inheritance, char *const *command, char *const *environment);

enum side { SIDE_PROGRAM, SIDE_RECORDER };

struct detached {
    int fd;
};

/* Forks a recorder that is no child of this process, and has a session of its own. Returns the side, or -1 with errno
 * set. On the program's side it returns only when the recorder has called launch_release_program. */
int launch_detached(struct detached *detached);

/* Lets the program start, and returns whether it did. */
bool launch_release_program(struct detached *detached);

/* On the program's side: it could not be started. */
void launch_call_off(struct detached *detached);

bool launch_error_goes_nowhere(void);

/* Closes what was inherited for the program, but for standard error: whoever reads from the program, or writes to it,
 * must see the end when it closes its side. Also raises the limit on open files. */
void launch_step_aside(void);

/* Ends this process with the same exit status or signal. */
_Noreturn void exit_like(int wait_status);
