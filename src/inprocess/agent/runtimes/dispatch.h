/* Passes the agent's events to the in-process part of every runtime in runtimes/table.h. None changes errno. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "runtimes/runtime.h"
#include "wire/segment.h"

/* Call it once, from the agent's constructor. */
void jd_runtimes_start(void);

/* Returns whether any function was hooked. `start` is the library's address. Both need the loader's lock. */
bool jd_runtimes_library_loaded(const struct dl_phdr_info *module, const struct jd_dynamic *library, uintptr_t start);
void jd_runtimes_library_unloaded(uintptr_t start);

/* Gives a runtime's name for the thread that the caller is about to start, or "". */
void jd_runtimes_name_new_thread(char name[JD_THREAD_NAME_BYTES]);

/* The interpreter lock that this condition variable is part of, or null. */
const struct jd_interpreter_lock *jd_runtimes_lock_of(const void *condition);
