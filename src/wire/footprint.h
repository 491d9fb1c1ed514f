/* A process's wall time, CPU time and peak memory. The program and the recorder both parse them from /proc. */
#pragma once

#include <stdint.h>
#include <string.h>

struct jd_footprint {
    uint64_t wall_ns, cpu_ns, peak_rss;
};

static inline uint64_t jd_leading_number(const char *text) {
    uint64_t number = 0;
    for (text += strspn(text, " \t"); *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (uint64_t)(*text - '0');
    return number;
}

/* In bytes, from the text of /proc/PID/status; 0 if it is not there. */
static inline uint64_t jd_parse_peak_rss(const char *status) {
    const char *line = strstr(status, "\nVmHWM:");
    return line ? jd_leading_number(line + strlen("\nVmHWM:")) * 1024 : 0;
}

/* The kernel gives a process's start rounded down to this. */
enum { JD_START_STEP_NS = 10000000 };

/* On CLOCK_BOOTTIME, from the text of /proc/PID/stat; 0 if it is not there. */
static inline uint64_t jd_parse_start_ns(const char *stat) {
    enum { NAME_FIELD = 2, START_FIELD = 22 };
    const char *at = strrchr(stat, ')');
    for (int field = NAME_FIELD; at && field < START_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? jd_leading_number(at) * JD_START_STEP_NS : 0;
}
