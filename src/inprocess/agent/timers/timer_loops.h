/* Timer loops: each turn of a thread that waits on a steady grid is a cycle, from its wake-up to its next such wait.
 *
 * A thread has at most one loop, which is known by the `place` of its wait: the depth of the stack for a sleep, since
 * a compiler may copy the call, or else a timerfd's number. Nothing here changes errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct jd_timer_wait {
    uintptr_t place;
    bool is_relative; /* it asked for a length of time, and so never takes the place of a wait for a moment */
    int64_t due_ns;   /* exactly, on the wait's own clock; or 0 */
    int64_t asked_ns; /* from its start until it was due */
    int64_t late_ns;  /* from then until now */
};

/* Before a wait. Ends the open cycle, if this is its loop's wait. */
void jd_timer_loop_waits(uintptr_t place);

/* After a wait that ran its course. */
void jd_timer_loop_woke(const struct jd_timer_wait *wait);

/* How long ago the calling thread's loop last began to wait. */
int64_t jd_timer_loop_waited_ns(void);
