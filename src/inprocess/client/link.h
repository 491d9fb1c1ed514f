/* Finds the one writer of this process. */
#pragma once

#include "inprocess/writer/core.h"

/* The agent's writer if it is loaded, else that of the first copy of libjudder in the process. */
const struct jd_core *jd_core(void);

/* What the hooks that count calls need of the writer. The assembly in fentry.S knows this layout. */
struct jd_call_link {
    const uint32_t *gate;      /* closed until the writer is chosen, so that no hook touches thread-local storage */
    uintptr_t cursor_distance; /* from jd_thread_cursor_ to the jd_call_cursor; the same for every thread */
};

extern struct jd_call_link jd_call_link __attribute__((visibility("hidden")));
