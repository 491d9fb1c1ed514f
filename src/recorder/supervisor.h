/* Stands in for the program towards whoever started judder, and waits until the last recorded process has ended.
 * It allocates nothing, so it carries on whatever becomes of the recorder's threads. */
#pragma once

#include "recorder/launch/signal_probe.h"
#include "recorder/recorder.h"

/* For a program that is this process's child. Returns its wait status. All signals must be blocked. */
int supervise_child(struct recorder *recorder, pid_t program, int64_t launched_ns, struct signal_probe *signal_probe);

/* For a program that is not a child, with --detach. */
void supervise_detached(struct recorder *recorder, pid_t program);

/* For a program that was running already. Returns when it ends, on Ctrl-C or the like, or after `duration_ns` unless 0.
 */
void supervise_attached(pid_t program, int64_t duration_ns);
