/* makecontext takes any number of arguments, so its wrapper is a forwarder. */
#define FORWARDER_NAME makecontext
#define FORWARDER_COUNT 1
#define FORWARDER_HANDLER jd_before_makecontext
#include "inprocess/agent/hooking/forward.inc"
