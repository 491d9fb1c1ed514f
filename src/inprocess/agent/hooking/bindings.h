/* For each stub, the hook that it runs and the real function that it replaces. */
#pragma once

#include "inprocess/agent/hooking/forward.h"
#include "inprocess/agent/hooking/stubs.h"

/* The stubs of `around` hooks come first, then the forwarders, which are the stubs of `before` hooks. */
enum { JD_AROUND_STUBS = 192, JD_STUBS = JD_AROUND_STUBS + JD_FORWARDERS };

extern struct jd_binding {
    const struct jd_hook *hook; /* null when free */
    uintptr_t real;
} jd_bindings[JD_STUBS];

/* The forwarders' handler. Returns the real function. */
uintptr_t jd_run_before_hook(uintptr_t forwarder_number, const uintptr_t *arguments);
