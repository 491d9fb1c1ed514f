/* Looks at a process from outside while one of its frames is overdue, and dumps its threads if that lasts. */
#pragma once

#include "recorder/sources/process.h"

/* Call it right after draining. Returns when it next wants to be called. `late_ns` is how late the recorder woke. */
int64_t watchdog_check(struct live_process *process, struct workbench *bench, int64_t now_ns, int64_t late_ns);

/* Hands on what has been seen so far. */
void watchdog_rest(struct live_process *process, struct workbench *bench, int64_t now_ns);
