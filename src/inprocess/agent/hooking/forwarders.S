/* The stubs of hooks that run before their function. */
#define FORWARDER_NAME jd_forwarders
#define FORWARDER_COUNT JD_FORWARDERS
#define FORWARDER_HANDLER jd_run_before_hook
#include "inprocess/agent/hooking/forward.inc"

    .hidden jd_forwarders
