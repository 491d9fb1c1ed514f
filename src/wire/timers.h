/* Whether samples may come from a signal. A program that samples itself must decide this just as a recorder would. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

/* Older kernels check CPU timers in the timer interrupt, so the signal may find the thread on its way into a sleep. */
static inline bool jd_cpu_timers_are_harmless(void) {
    struct utsname system;
    char *at = system.release;
    if (uname(&system))
        return false;
    long major = strtol(at, &at, 10);
    long version = major * 100 + strtol(at + (*at == '.'), NULL, 10);
    return (!strcmp(system.machine, "x86_64") && version >= 510) ||
           (!strcmp(system.machine, "aarch64") && version >= 516);
}
