/* How a program finds its recorder.
 *
 * JUDDER_SESSION names a folder in shared memory. The recorder holds an exclusive flock on the settings file in it for
 * as long as it lives. Each process image makes its segment in that folder, under a name that starts with its pid.
 */
#pragma once

#include <stdint.h>

#define JD_SESSION_VARIABLE "JUDDER_SESSION"
#define JD_SETTINGS_FILE "settings"

enum { JD_MAX_VARIABLES = 6, JD_SETTING_BYTES = 512, JD_SYMBOL_BYTES = 256 };

/* An environment variable that must hold `entry`, among others parted by colons, for a program to be recorded. */
struct jd_variable {
    char name[32];
    char entry[JD_SETTING_BYTES];
};

struct jd_settings {
    uint32_t version;    /* JD_WIRE_VERSION */
    uint32_t clock;      /* an enum jd_clock */
    uint32_t sample_hz;  /* 0 for no samples */
    uint32_t tracer_pid; /* a recorder that is not the program's ancestor, and so must be allowed to read it; or 0 */
    uint32_t ticks_per_ms;
    uint32_t variable_count;
    char frame_symbol[JD_SYMBOL_BYTES]; /* a function whose calls mark the frames, or empty */
    char agent_path[JD_SETTING_BYTES];
    struct jd_variable variables[JD_MAX_VARIABLES];
};
