/* Records the names of threads, whether the C library, a runtime or Wine gave them. All is safe in a signal handler. */
#pragma once

#include <pthread.h>

#include "inprocess/writer/thread.h"

/* Records a name that may be longer than the kernel allows; 63 bytes are kept. A `tid` of 0 is the calling thread. */
void jd_name_thread(uint32_t tid, const char *name);

/* The same for a thread that is known by its pthread_t. */
void jd_name_pthread(pthread_t thread, const char *name);

/* Records a name that the kernel has just been given. */
void jd_thread_was_named(pthread_t thread, const char *name);
