/* dlsym searches from its caller's library, which it knows by the return address. So its wrapper is a forwarder. */
#define FORWARDER_NAME dlsym
#define FORWARDER_COUNT 1
#define FORWARDER_HANDLER jd_before_dlsym
#include "inprocess/agent/hooking/forward.inc"
