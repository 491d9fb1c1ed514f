/* CPU samples, from a timer on each thread's own CPU time. */
#pragma once

#include "inprocess/writer/ring.h"

enum { JD_SAMPLE_SIGNAL = 33 };

void jd_sampler_start_thread(struct jd_thread *self);
void jd_sampler_stop_thread(struct jd_thread *self);

/* Starts a thread that has run already, and so may have an alternate stack, or syscall user dispatch. */
void jd_sampler_resume_thread(struct jd_thread *self);

struct jd_sampler_pause {
    int timer;     /* its id plus 1, or 0 if the thread has none */
    long times[4]; /* the timer's period, and the time that it had left */
    uint64_t cpu_ns;
};

/* Stops the calling thread's timer for a call that a sample would cut short. Blocking the signal would not do, since
 * another thread's setuid waits for that signal to be handled. The call's CPU time is sampled when the pause ends. */
struct jd_sampler_pause jd_sampler_pause(void);
void jd_sampler_unpause(const struct jd_sampler_pause *pause);

/* Stops every thread's timer permanently. */
void jd_sampler_stop_all(void);

/* The same if the seccomp filters, with any that is about to be installed, forbid a call that it takes to return from a
 * sample or to stop a timer. */
void jd_sampler_stop_if_forbidden(void);

/* On x86-64, gives the handler another way back from a signal than the writer's own. Null changes nothing. */
void jd_sampler_return_through(void (*code)(void));

/* Takes the signal back if the C library has just installed its own handler. */
void jd_sampler_keep_handler(void);

/* The rate that timers are set to; 0 where a signal may not be used. */
uint32_t jd_sampler_rate(void);
void jd_sampler_set_rate(uint32_t hz);

/* Starts a timer for another thread of the process, and returns its id plus 1, or 0. The first sample stands for the
 * thread's CPU time from now, or from its start. */
int jd_sampler_time_other(uint32_t tid, bool from_its_start);

/* Sets such a timer to the rate. */
void jd_sampler_arm(int timer);

/* False if the calling thread's alternate stack is too small to take a sample safely. */
bool jd_sampler_has_room(void);
