/* Records HotSpot's safepoints, and so its collections, as pauses of the threads that asked for them. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Call it once the VM has been created. */
void jd_hotspot_watch_safepoints(void);

/* On the VM thread, records a pause that has begun or ended. Elsewhere it does nothing. Safe in a signal handler. */
void jd_hotspot_poll_safepoints(void);

/* For the functions that libjvm calls. */
extern const struct jd_hook JD_HOTSPOT_IMPORTS[];
