#include "inprocess/writer/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "inprocess/writer/filter_file.h"
#include "inprocess/writer/process.h"

#define ASSIGNMENT_START JD_SESSION_VARIABLE "="

static char folder[JD_FOLDER_BYTES];

/* JUDDER_SESSION as it is passed on. Another thread may be reading the last one, so the places are used in turn. */
static char assignments[4][sizeof ASSIGNMENT_START + JD_FOLDER_BYTES + JD_FILTER_KEY_BYTES];
static char *assignment = assignments[0];
static uint32_t assignment_count;
static const char *inherited_assignment;

static long open_in_folder(const char *name) {
    char path[JD_PATH_BYTES] = "";
    jd_append_text(path, sizeof path, folder);
    jd_append_text(path, sizeof path, "/");
    jd_append_text(path, sizeof path, name);
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* A recorder holds the file's lock. A recorder that has given up leaves the file empty, which is all that can be seen
 * under a filter that forbids flock. */
static bool recorder_is_alive(void) {
    long fd = open_in_folder(JD_SETTINGS_FILE);
    long locking = fd < 0 ? 0 : SYSTEM_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB);
    return jd_read_and_close(fd, &(char){0}, 1) == 1 && (locking == -EWOULDBLOCK || locking == -EPERM);
}

bool jd_has_recorder(void) {
    if (folder[0])
        return recorder_is_alive();
    uint32_t attached = LOAD(jd_process.segment->header.control.recorder_pid);
    return attached && SYSTEM_CALL(SYS_kill, attached, 0) != -ESRCH;
}

static bool read_settings(struct jd_settings *settings) {
    if (jd_read_and_close(open_in_folder(JD_SETTINGS_FILE), settings, sizeof *settings) >= JD_BASE_SETTINGS_BYTES &&
        settings->version == JD_WIRE_VERSION && settings->ticks_per_ms && settings->variable_count <= JD_MAX_VARIABLES)
        return true;
    settings->variable_count = settings->seccomp_filters = 0;
    return false;
}

static void set_value(const char *filter_key) {
    char *next = assignments[FETCH_ADD(assignment_count, 1) % (sizeof assignments / sizeof *assignments)];
    next[0] = '\0';
    jd_append_text(next, sizeof *assignments, ASSIGNMENT_START);
    jd_append_text(next, sizeof *assignments, folder);
    jd_append_text(next, sizeof *assignments, filter_key[0] ? ":" : "");
    jd_append_text(next, sizeof *assignments, filter_key);
    RELEASE(assignment, next);
}

const char *jd_session_value(void) {
    return ACQUIRE(assignment) + strlen(ASSIGNMENT_START);
}

/* A program that has made its own copy of a variable, as Perl does, will free whatever it finds in that place. */
static bool may_replace(const char *entry) {
    return entry == inherited_assignment || (uintptr_t)entry - (uintptr_t)assignments < sizeof assignments;
}

/* The environment itself is changed for the sake of system and popen, which pass it on as it is. */
void jd_session_hand_down_filters(void) {
    char key[JD_FILTER_KEY_BYTES];
    if (!folder[0])
        return;
    jd_filters_save(folder, key);
    set_value(key);
    size_t known_length = strlen(ASSIGNMENT_START) + strlen(folder);
    for (char **entry = environ; entry && *entry; entry++)
        if (may_replace(*entry) && !strncmp(*entry, ACQUIRE(assignment), known_length))
            RELEASE(*entry, ACQUIRE(assignment));
}

void jd_session_report_filtered(void) {
    if (folder[0])
        jd_read_and_close(open_in_folder(JD_FILTERED_PIPE), &(char){0}, 1);
}

/* A seccomp filter outlives an exec, and may kill for any call but those that the loader has just made too. */
static bool knows_every_filter(int known_count) {
    static char status[JD_STATUS_BYTES];
    jd_read_and_close(SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC), status,
                      sizeof status - 1);
    return known_count >= 0 &&
           jd_count_seccomp_filters(status) <= jd_process.settings.seccomp_filters + (uint32_t)known_count;
}

enum jd_session_status jd_session_join(void) {
    const char *wanted = secure_getenv(JD_SESSION_VARIABLE);
    if (!wanted || !wanted[0])
        return JD_SESSION_NONE;
    inherited_assignment = wanted - strlen(ASSIGNMENT_START);
    size_t length = strcspn(wanted, ":");
    jd_append_text(folder, length < sizeof folder ? length + 1 : sizeof folder, wanted);
    const char *filter_key = wanted[length] ? wanted + length + 1 : "";
    set_value(filter_key);
    int filter_count = filter_key[0] ? jd_filters_load(folder, filter_key) : 0;
    bool has_settings = read_settings(&jd_process.settings);
    if (!knows_every_filter(filter_count))
        return JD_SESSION_UNKNOWN_FILTER;
    if (has_settings && recorder_is_alive())
        return JD_SESSION_JOINED;
    folder[0] = '\0';
    return JD_SESSION_NONE;
}

void jd_session_move(const char *new_folder) {
    folder[0] = '\0';
    jd_append_text(folder, sizeof folder, new_folder);
    read_settings(&jd_process.settings);
    jd_session_hand_down_filters();
}

const char *jd_session_folder(void) {
    return folder[0] ? folder : NULL;
}
