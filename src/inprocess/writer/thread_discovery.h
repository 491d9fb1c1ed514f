/* Samples for a process that profiles itself with no agent.
 *
 * Nothing then tells of new threads, and a signal to make one look might cut its call short. So while the profile runs,
 * a thread of judder's own reads the list in /proc and gives each a timer. It ends a second after the profile stops. */
#pragma once

/* Does nothing if there is one. Otherwise it waits until every thread has its timer, and allocates. */
void jd_thread_discovery_start(void);

/* In a child after fork, which has neither the thread nor its timers. */
void jd_thread_discovery_forget(void);
