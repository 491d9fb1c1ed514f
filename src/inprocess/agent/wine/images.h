/* Lists the Windows executables and libraries (PE images) that Wine maps, and finds the threads that run them. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* For the functions that Wine's ntdll.so calls. Ends at a hook with no name. */
extern const struct jd_hook JD_NTDLL_IMPORTS[];
