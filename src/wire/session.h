/* How a program finds its recorder.
 *
 * JUDDER_SESSION names a folder in shared memory. The recorder holds an exclusive flock on the settings file in it for
 * as long as it lives. Each process makes its segment in that folder, under a name that starts with its pid.
 *
 * A process with seccomp filters saves them in the folder, and adds a colon and the file's key to the variable. One
 * that a filter keeps from making a segment may still be able to read. So the recorder leaves a byte in a named pipe,
 * and such a process takes that byte.
 *
 * Sandboxes have a second folder, FOLDER-sandbox, so that they can touch nothing that a process outside relies on. Its
 * settings say that the agent is in FOLDER-sandbox-agent, an empty folder on which each sandbox mounts the agent.
 *
 * With no session, libjudder makes its segment directly in shared memory, and `judder attach` links it into a folder.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "wire/thread_names.h"

#define JD_SHARED_MEMORY "/dev/shm"
#define JD_SESSION_PREFIX "judder-run-"
#define JD_STANDALONE_PREFIX "judder-alone-"
#define JD_SESSION_VARIABLE "JUDDER_SESSION"
#define JD_SETTINGS_FILE "settings"
#define JD_SANDBOX_SUFFIX "-sandbox"
#define JD_AGENT_MOUNT_SUFFIX "-agent"
#define JD_AGENT_FILE "libjudder-agent.so"
#define JD_NATIVE_AGENT "/native/" JD_AGENT_FILE /* in the agent's folder */
#define JD_FILTERS_PREFIX "filters-"
#define JD_FILTERED_PIPE "filtered"

enum { JD_FOLDER_BYTES = 128, JD_PATH_BYTES = JD_FOLDER_BYTES + 48 };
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

enum jd_sandbox_access {
    JD_SANDBOX_REFUSED, /* nothing is mounted into sandboxes */
    JD_SANDBOX_GRANTED,
    JD_SANDBOX_INSIDE, /* these are the settings of the folder for sandboxes */
};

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
    uint32_t sandbox;     /* an enum jd_sandbox_access */
    uint32_t times_gpu;   /* --gpu */
    /* Lists of names, as in wire/thread_names.h. The first two are empty for every thread. */
    char frame_threads[JD_NAMES_BYTES], timer_threads[JD_NAMES_BYTES], skipped_timer_threads[JD_NAMES_BYTES];
    uint32_t keeps_picture; /* presents count beside the calls of `frame_symbol` */
    uint32_t leaves_sound_out;
    uint32_t without_screen; /* no display is asked what became of a picture */
};

enum { JD_BASE_SETTINGS_BYTES = 4064 }; /* as in release 0.1 */
_Static_assert(offsetof(struct jd_settings, variables[JD_MAX_VARIABLES]) == JD_BASE_SETTINGS_BYTES,
               "the layout must stay as it was released");

static inline size_t jd_agent_folder_length(const struct jd_settings *settings) {
    size_t length = strnlen(settings->agent_path, JD_SETTING_BYTES - 1);
    return length > strlen(JD_NATIVE_AGENT) ? length - strlen(JD_NATIVE_AGENT) : 0;
}

/* Replaces the first `length` bytes of a setting, if the result fits. */
static inline void jd_replace_start(char setting[JD_SETTING_BYTES], size_t length, const char *start) {
    size_t start_length = strlen(start);
    size_t rest_size = strlen(setting + length) + 1;
    if (start_length + rest_size > JD_SETTING_BYTES)
        return;
    memmove(setting + start_length, setting + length, rest_size);
    memmove(setting, start, start_length);
}

/* Makes the settings name the agent in another folder. */
static inline void jd_move_agent(struct jd_settings *settings, const char *folder) {
    size_t length = jd_agent_folder_length(settings);
    for (uint32_t index = 0; length && index < settings->variable_count; index++)
        if (!strncmp(settings->variables[index].entry, settings->agent_path, length))
            jd_replace_start(settings->variables[index].entry, length, folder);
    jd_replace_start(settings->agent_path, length, folder);
}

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
