/* Gives .NET's threads their whole names. A program mostly names a thread before starting it, so names wait here. */
#pragma once

#include <stdint.h>

/* `thread` is the runtime's id. `tid` means nothing for a thread that has not started. The name is UTF-16. */
void jd_clr_thread_named(uintptr_t thread, uint32_t tid, const uint16_t *name, uint32_t length);
void jd_clr_thread_started(uintptr_t thread, uint32_t tid);
void jd_clr_thread_destroyed(uintptr_t thread);
