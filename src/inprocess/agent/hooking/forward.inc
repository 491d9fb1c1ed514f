/* Assembles FORWARDER_COUNT forwarders at the symbol FORWARDER_NAME, which call FORWARDER_HANDLER. See forward.h. */
#include "inprocess/agent/hooking/forward.h"

#if defined(__x86_64__)
#include "inprocess/agent/hooking/forward_x86_64.inc"
#elif defined(__i386__)
#include "inprocess/agent/hooking/forward_i386.inc"
#elif defined(__aarch64__)
#include "inprocess/agent/hooking/forward_aarch64.inc"
#elif defined(__arm__)
#include "inprocess/agent/hooking/forward_arm.inc"
#endif

#include "inprocess/writer/notes.inc"
