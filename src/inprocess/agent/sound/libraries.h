/* The loaded sound libraries. The agent links with none, so it finds their functions in their own symbol tables. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"

/* These two need the loader's lock. The first returns false if the table is full. */
bool jd_sound_library_add(const struct jd_dynamic *dynamic, uintptr_t start, uintptr_t end);
void jd_sound_library_remove(uintptr_t start);

/* Another function of the library that defines the hooked one, or 0. */
uintptr_t jd_sound_function(const struct jd_call *call, const char *name);
