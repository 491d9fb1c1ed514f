/* A program in a pid namespace of its own, as under Flatpak, tells of ids that mean other processes to the recorder.
 * These functions turn them into the recorder's, by the NSpid line of /proc/PID/status. */
#pragma once

#include "recorder/sources/shared/process.h"

/* Sets `pid`, `pid_namespace` and `watchable` of a new process, whose `inner_pid` is what its segment claims. The claim
 * is all that is left of a process that has ended. */
void process_identify(struct live_process *process);

/* False if `pid` may be another process's here. One that may not be watched still shows its name. */
bool process_has_known_ids(const struct live_process *process);

/* A thread's id as the recorder sees it, or 0 if the process has no such thread now. */
uint32_t process_thread_id(struct live_process *process, uint32_t inner_tid);

/* The thread that the recorder knows by this id has ended, and both its ids may be used again. */
void process_forget_thread_id(struct live_process *process, uint32_t tid);
