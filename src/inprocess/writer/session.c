#include "inprocess/writer/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "inprocess/writer/process.h"

static char folder[JD_FOLDER_BYTES];

static long open_settings(void) {
    char path[JD_PATH_BYTES] = "";
    jd_append_text(path, sizeof path, folder);
    jd_append_text(path, sizeof path, "/" JD_SETTINGS_FILE);
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static long read_and_close(long fd, void *buffer, size_t size) {
    if (fd < 0)
        return fd;
    long length = SYSTEM_CALL(SYS_read, fd, buffer, size);
    SYSTEM_CALL(SYS_close, fd);
    return length;
}

/* A recorder holds the file's lock. A recorder that has given up leaves the file empty. */
static bool recorder_is_alive(void) {
    long fd = open_settings();
    bool locked = fd >= 0 && SYSTEM_CALL(SYS_flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
    return read_and_close(fd, &(char){0}, 1) == 1 && locked;
}

bool jd_has_recorder(void) {
    if (folder[0])
        return recorder_is_alive();
    uint32_t attached = LOAD(jd_process.segment->header.control.recorder_pid);
    return attached && SYSTEM_CALL(SYS_kill, attached, 0) != -ESRCH;
}

static bool read_settings(struct jd_settings *settings) {
    if (read_and_close(open_settings(), settings, sizeof *settings) >= JD_BASE_SETTINGS_BYTES &&
        settings->version == JD_WIRE_VERSION && settings->ticks_per_ms && settings->variable_count <= JD_MAX_VARIABLES)
        return true;
    settings->variable_count = settings->seccomp_filters = 0;
    return false;
}

/* A seccomp filter outlives an exec, and may kill for any call but those that the loader has just made too. */
static bool inherited_a_sandbox(void) {
    static char status[JD_STATUS_BYTES];
    read_and_close(SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC), status,
                   sizeof status - 1);
    return jd_count_seccomp_filters(status) > jd_process.settings.seccomp_filters;
}

enum jd_session_status jd_session_join(void) {
    const char *wanted = secure_getenv(JD_SESSION_VARIABLE);
    jd_append_text(folder, sizeof folder, wanted ? wanted : "");
    bool has_settings = folder[0] && read_settings(&jd_process.settings);
    if (folder[0] && inherited_a_sandbox())
        return JD_SESSION_SANDBOXED;
    if (has_settings && recorder_is_alive())
        return JD_SESSION_JOINED;
    folder[0] = '\0';
    return JD_SESSION_NONE;
}

const char *jd_session_folder(void) {
    return folder[0] ? folder : NULL;
}
