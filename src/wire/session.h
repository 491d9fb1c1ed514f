/* How a program finds its recorder.
 *
 * JUDDER_SESSION names a folder in shared memory. The recorder holds an exclusive flock on the settings file in it for
 * as long as it lives. Each process makes its segment in that folder, under a name that starts with its pid.
 *
 * With no session, libjudder makes its segment directly in shared memory, and `judder attach` links it into a folder.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define JD_SHARED_MEMORY "/dev/shm"
#define JD_SESSION_PREFIX "judder-run-"
#define JD_STANDALONE_PREFIX "judder-alone-"
#define JD_SESSION_VARIABLE "JUDDER_SESSION"
#define JD_SETTINGS_FILE "settings"

enum { JD_MAX_VARIABLES = 6, JD_SETTING_BYTES = 512, JD_SYMBOL_BYTES = 256, JD_STATUS_BYTES = 4096 };

/* An environment variable that must hold `entry`, among others separated by colons, for a program to be recorded. */
struct jd_variable {
    char name[32];
    char entry[JD_SETTING_BYTES];
};

/* What `entry` is added to. `value` may be null. A list that stands for a default while it is empty must keep that. */
static inline const char *jd_value_or_default(const struct jd_variable *variable, const char *value) {
    if (value && *value)
        return value;
    return strcmp(variable->name, "XDG_DATA_DIRS") ? "" : "/usr/local/share:/usr/share";
}

/* The content of the settings file. New members go last, and are 0 when the recorder is older than the writer. */
struct jd_settings {
    uint32_t version;    /* JD_WIRE_VERSION */
    uint32_t clock;      /* an enum jd_clock */
    uint32_t sample_hz;  /* 0 for no samples */
    uint32_t tracer_pid; /* a recorder that is not the program's ancestor, and so must be allowed to read it; or 0 */
    uint32_t ticks_per_ms;
    uint32_t seccomp_filters;   /* how many the recorder itself runs under */
    uint32_t runtime_sample_hz; /* for a thread that runs a script, which samples itself even beside perf */
    uint32_t variable_count;
    char frame_symbol[JD_SYMBOL_BYTES]; /* a function whose calls mark the frames, or empty */
    char agent_path[JD_SETTING_BYTES];
    struct jd_variable variables[JD_MAX_VARIABLES];
    uint32_t count_calls; /* runtimes are to count the calls of scripts' functions */
};

enum { JD_BASE_SETTINGS_BYTES = 4064 }; /* as in release 0.1 */
_Static_assert(offsetof(struct jd_settings, variables[JD_MAX_VARIABLES]) == JD_BASE_SETTINGS_BYTES,
               "the layout must stay as it was released");

/* Reads the text of /proc/self/status. Before Linux 5.9 that only says whether there is any filter. */
static inline uint32_t jd_count_seccomp_filters(const char *status) {
    const char *line = strstr(status, "\nSeccomp_filters:\t");
    if (!line)
        return strstr(status, "\nSeccomp:\t2") != NULL;
    uint32_t count = 0;
    for (const char *digit = strchr(line, '\t') + 1; *digit >= '0' && *digit <= '9'; digit++)
        count = count * 10 + (uint32_t)(*digit - '0');
    return count;
}
