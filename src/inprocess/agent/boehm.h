/* Sees the pauses of the Boehm collector. It has room for one callback, so the agent takes that and calls the
 * program's. */
#pragma once

#include "inprocess/agent/dynamic.h"
#include "inprocess/agent/stubs.h"

/* For the library that jd_boehm_adopt accepts. Ends at an entry with no name. */
extern const struct jd_hook JD_BOEHM_HOOKS[];

/* If this new library is a collector, and the only one, installs the callback. The caller holds the loader's lock. */
bool jd_boehm_adopt(const struct jd_dynamic *library);

/* The library that lay between these addresses is gone. */
void jd_boehm_forget(uintptr_t start, uintptr_t end);
