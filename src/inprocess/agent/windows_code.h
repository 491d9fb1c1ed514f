/* Lists the Windows executables and libraries (PE images) that Wine maps, and finds the threads that run them. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"

/* Call this for each new library. It hooks Wine's ntdll.so, and leaves any other library alone. */
void jd_windows_code_watch(const struct dl_phdr_info *module, const struct jd_dynamic *library);
