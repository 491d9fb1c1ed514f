/* Threads' names, however they are set. */
#pragma once

#include <pthread.h>

void jd_thread_was_named(pthread_t thread, const char *name);
