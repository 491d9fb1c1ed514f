/* Tells a signal that was sent to judder alone, which must be passed on, from one that the program got too.
 *
 * The receiver of a signal cannot see whether it went to the whole process group or service. So a tiny process stands
 * beside the program with all signals blocked, and is asked whether it has the same one pending. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct signal_probe {
    pid_t pid;
    int fd; /* -1 if there is none */
    unsigned requests;
};

/* All signals must be blocked. waitpid(-1) does not see the probe. */
void signal_probe_start(struct signal_probe *signal_probe);

bool signal_probe_got(struct signal_probe *signal_probe, int number);
void signal_probe_end(struct signal_probe *signal_probe);
