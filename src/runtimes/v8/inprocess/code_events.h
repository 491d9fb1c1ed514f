/* Announces the code that V8 makes, from the events of its public API (v8-callbacks.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* V8 may map its built-in routines a second time, near an isolate's code, and reports only one of the copies. Call this
 * on the isolate's thread before asking for its existing code. */
void jd_v8_set_builtins(uintptr_t original, uintptr_t copy, size_t size);

/* A v8::JitCodeEventHandler. V8 also calls it on its collector's threads. */
void jd_v8_on_code_event(const void *event);
