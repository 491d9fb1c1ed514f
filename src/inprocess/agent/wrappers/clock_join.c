/* The wrapper for joining a thread until a time on a given clock. threads.c has the other joins. */
#include <errno.h>
#include <pthread.h>

#include "inprocess/agent/waits/waits.h"

WRAP_TIMED(int, pthread_clockjoin_np, __pthread_clockjoin_np64,
           (pthread_t thread, void **value, clockid_t clock, const struct timespec *until),
           WAIT_IN(JD_WAIT_JOIN, thread, next(thread, value, clock, until), TIMED_OUT_IF(result == ETIMEDOUT)))
