/* Takes the names of .NET's code from the runtime's own jitdump writer, which alone reports precompiled methods and
 * stubs too. The records are announced as they are written, and reach a file only if the user asked for that file. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Takes the user's PerfMapEnabled setting, which may be null. */
void jd_clr_code_log_start(const char *setting);

/* Hooks of the runtime's calls. */
uintptr_t jd_clr_open(const struct jd_call *call);
uintptr_t jd_clr_fopen(const struct jd_call *call);
uintptr_t jd_clr_writev(const struct jd_call *call);
