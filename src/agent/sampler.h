/* CPU samples, from a timer on each thread's own CPU time. */
#pragma once

#include "agent/agent.h"

enum { JD_SAMPLE_SIGNAL = 33 };

void jd_sampler_start_thread(struct jd_thread *self);
void jd_sampler_stop_thread(struct jd_thread *self);

/* Starts a thread that has run already, and so may have an alternate stack. */
void jd_sampler_resume_thread(struct jd_thread *self);

/* Stops every thread's timer for good. */
void jd_sampler_stop_all(void);

/* Takes the signal back if the C library has just installed its own handler. */
void jd_sampler_keep_handler(void);
