/* io_uring handles a thread's expired CPU timers within its wait, so a sample would cut the wait short. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"

/* Pause the sampler in liburing's waits, which make their system calls inline. */
extern const struct jd_hook JD_IO_URING_HOOKS[];
