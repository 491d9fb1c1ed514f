/* A plug-in with a trace of its own, which also uses one of its host's. */
#include <judder.h>

JD_TRACE(plug_in, "From the plug-in");
JD_TRACE_EXTERN(net);

void speak(int round);

void speak(int round) {
    jd_trace(plug_in, "round %d", round);
    jd_trace(net, "from the %s", "plug-in");
}
