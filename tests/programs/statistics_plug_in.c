/* A plug-in that counts its own loads. */
#include <judder.h>

static int64_t level(void *unused) {
    return unused ? 0 : 7;
}

JD_COUNTER(plug_in_loads, "Times that the plug-in was loaded");
JD_STAT_CALLBACK(plug_in_level, level, "Comes from code that is unloaded");

__attribute__((constructor)) static void loaded(void) {
    jd_count(plug_in_loads, 1);
}
