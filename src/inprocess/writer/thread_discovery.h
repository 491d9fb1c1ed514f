/* Finds the threads to sample, in a process that profiles itself with no agent.
 *
 * Without the agent nothing reports new threads, and a signal that made a thread start its own timer might cut a call
 * short. So a thread of judder's polls /proc/self/task and gives each thread a timer. */
#pragma once

#include <stdbool.h>

/* Starts the discovery thread unless it runs already, and waits until every thread has its timer. Allocates.
 * The thread ends once `is_needed` has been false for a second. */
void jd_thread_discovery_start(bool (*is_needed)(void));

/* In a child after fork, which has neither the thread nor its timers. */
void jd_thread_discovery_forget(void);
