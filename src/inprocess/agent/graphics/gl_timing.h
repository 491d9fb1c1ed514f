/* --gpu for OpenGL: follows which context is current, and ends a piece of timed work at each call that flushes. */
#pragma once

#include "inprocess/agent/hooking/patch.h"

/* The hooks that only --gpu needs; null without it. */
const struct jd_hook *jd_gl_timing_hooks(void);

/* Called for each library, before its functions are hooked, and with its addresses once it is gone. */
void jd_gl_timing_library_loaded(const struct jd_dynamic *dynamic);
void jd_gl_timing_library_unloaded(uintptr_t start, uintptr_t end);

/* Stands in for jd_call_real in any present. */
uintptr_t jd_gl_timing_swap(const struct jd_call *call);

/* The hook of a call that waits for the GPU. It records the wait, with --gpu or without. */
uintptr_t jd_gl_timing_fence(const struct jd_call *call);
