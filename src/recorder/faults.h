/* Keeps a fault in one of the recorder's threads from taking down the process, which is the program's parent. */
#pragma once

#include <stdbool.h>

#include "recorder/launch/session.h"

/* From now on, a crash or a failed assertion in the calling thread withdraws the session and stops the thread for good.
 * The thread cannot go on, or even clean up, since it may hold a lock of the C library.
 * A page of a segment that has vanished, because the program cut the file short or /dev/shm is full, reads as zeros. */
void catch_faults(const struct session *session);

bool fault_happened(void);

/* After a fault, any call may wait for a lock that will never be free. If the process has not ended in a few seconds,
 * this ends it with the program's exit status. */
void exit_soon(int wait_status);
