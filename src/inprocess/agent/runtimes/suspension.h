/* Sees one thread stop the others by signal, as many collectors do: the signal's handler waits until a second signal or
 * a semaphore lets the thread go. The whole is recorded as a pause of the thread that sent the signal. All is safe in a
 * signal handler, and leaves errno alone. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "inprocess/agent/hooking/wrap.h"

/* A signal that one thread sent to another. */
struct jd_sent_signal {
    uintptr_t target;
    uint64_t ticks;
    uint32_t number; /* 0 for no signal */
    uint32_t sender;
    uint32_t order;    /* how many signals were sent before */
    uint32_t presents; /* how many presents the process had made */
};

/* Call this before the signal is sent. */
void jd_note_signal(pthread_t target, int number);

/* Before a wait: returns the signal that suspends the calling thread, if the wait is inside that signal's handler.
 * Otherwise the result's `number` is 0. */
struct jd_sent_signal jd_suspension_begin(void);

/* After the wait. */
void jd_suspension_end(const struct jd_sent_signal *signal);

/* After a wait for signals: the last signal that was sent to the calling thread has been dealt with. */
void jd_forget_signal(void);
