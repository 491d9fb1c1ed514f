#pragma once

#include <sched.h>
#include <stdlib.h>

/* For programs whose threads wake each other. Across cores, a virtual machine takes so long over a wake-up that it
 * would hide all else. */
static inline void stay_on_one_core(void) {
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET((size_t)sched_getcpu(), &core);
    if (sched_setaffinity(0, sizeof core, &core))
        abort();
}
