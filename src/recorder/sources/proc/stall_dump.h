/* Decides when a stream has stalled, and then writes what every thread of its process is doing. */
#pragma once

#include "recorder/sources/proc/standstill.h"
#include "recorder/sources/proc/thread_sampler.h"

/* Dumps the stalled streams of the sampler's process, and returns when the next would stall. */
int64_t dump_stalls(struct thread_sampler *sampler, const struct standstill *standstill, bool is_stopped,
                    const struct poll_time *time);
