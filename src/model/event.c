#include "model/event.h"

const char *source_name(enum jd_source source) {
    static const char *const NAMES[JD_SOURCES] = {
        "jd_frame",          "SDL",   "GLX",  "EGL",      "Vulkan",     "X11",  "Wayland",   "--frame-at",
        "jd_deadline_begin", "timer", "JACK", "PipeWire", "PulseAudio", "ALSA", "SDL audio", "DRM"};
    return source < JD_SOURCES ? NAMES[source] : "unknown";
}
