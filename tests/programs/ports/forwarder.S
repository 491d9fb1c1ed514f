/* The forwarder of forwarder.c. */
#define FORWARDER_NAME forwarder
#define FORWARDER_COUNT 1
#define FORWARDER_HANDLER handler
#include "inprocess/agent/hooking/forward.inc"
