/* The places where the agent notices that a library came or went.
 *
 * dlopen is not wrapped, since it searches its caller's RUNPATH. A new library announces itself instead: its start-up
 * code calls __gmon_start__ if anyone defines that, after relocation and before its constructors. For a library built
 * without that code, the scan also runs on the way into dlsym. */
#include <dlfcn.h>

#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/agent/modules.h"
#include "inprocess/agent/start.h"

EXPORT void __gmon_start__(void) {
    jd_agent_start();
    jd_modules_scan();
}

EXPORT int dlclose(void *library) {
    int result = NEXT(dlclose)(library);
    jd_modules_scan();
    return result;
}

/* The handler of the forwarder in dlsym.S. Returns the real dlsym. */
void *jd_before_dlsym(void) {
    /* After a fork, the lock of the loader's list may belong to a thread that is gone. dlsym itself never takes it. */
    if (!jd_modules_is_forked())
        jd_modules_scan();
    return (void *)NEXT(dlsym);
}
