#include "model/event.h"

const char *wait_name(enum jd_wait wait) {
    static const char *const NAMES[JD_WAITS] = {
        [JD_WAIT_NONE] = "unknown",        [JD_WAIT_MUTEX] = "mutex",
        [JD_WAIT_RWLOCK] = "rwlock",       [JD_WAIT_CONDITION] = "condition",
        [JD_WAIT_SEMAPHORE] = "semaphore", [JD_WAIT_BARRIER] = "barrier",
        [JD_WAIT_FUTEX] = "futex",         [JD_WAIT_JOIN] = "join",
        [JD_WAIT_START] = "start",         [JD_WAIT_SLEEP] = "sleep",
        [JD_WAIT_READ] = "read",           [JD_WAIT_WRITE] = "write",
        [JD_WAIT_POLL] = "poll",           [JD_WAIT_SYNC] = "fsync",
        [JD_WAIT_CALL] = "system call",    [JD_WAIT_CHILD] = "child",
        [JD_WAIT_PRESENT] = "present",     [JD_WAIT_ACQUIRE] = "acquire",
        [JD_WAIT_FENCE] = "fence",         [JD_WAIT_INTERPRETER] = "interpreter lock",
    };
    return NAMES[wait < JD_WAITS ? wait : JD_WAIT_NONE];
}

const char *source_name(enum jd_source source) {
    static const char *const NAMES[JD_SOURCES] = {"jd_frame", "SDL", "GLX",     "EGL",
                                                  "Vulkan",   "X11", "Wayland", "--frame-at"};
    return source < JD_SOURCES ? NAMES[source] : "unknown";
}
