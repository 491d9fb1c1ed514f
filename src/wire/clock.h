/* Whether ticks may be the cycle counter. A program with no recorder must decide this just as a recorder would. */
#pragma once

#include <stdbool.h>
#include <string.h>

#define JD_CLOCK_LIST_PATH "/sys/devices/system/clocksource/clocksource0/available_clocksource"

/* `listed` is that file's text: the kernel removes a counter that drifts or differs between CPUs.
 * `wanted` is the variable JUDDER_CLOCK, or null. */
static inline bool jd_cycles_are_steady(const char *listed, const char *wanted) {
    if (wanted && !strcmp(wanted, "monotonic"))
        return false;
    return !strncmp(listed, "tsc ", 4) || strstr(listed, " tsc ") || strstr(listed, "arch_sys_counter");
}
