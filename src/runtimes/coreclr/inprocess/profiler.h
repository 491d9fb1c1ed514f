/* The agent as a .NET profiler, for the runtime's pauses and its names of threads. It is a notification profiler, of
 * which the runtime takes many, so the user's own profiler still loads. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* The runtime wants one, and the agent has only the one class. */
#define JD_CLR_PROFILER_CLASS "{6A756464-6572-4E45-9450-726F66696C65}"

/* Hooks of the runtime's calls. The first gives the runtime the profiler, which the agent does not export. */
uintptr_t jd_clr_dlsym(const struct jd_call *call);
void jd_clr_before_wait(const struct jd_hook *hook, const uintptr_t *arguments);
void jd_clr_before_broadcast(const struct jd_hook *hook, const uintptr_t *arguments);
