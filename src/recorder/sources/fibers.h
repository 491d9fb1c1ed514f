/* The threads that a program schedules itself: from its records about them to entries. */
#pragma once

#include "recorder/sources/process.h"

/* Takes a mark of any JD_RECORD_FIBER type. Marks come in time order. */
void fibers_take(struct live_process *process, struct workbench *bench, const struct mark *mark);

/* Takes a present's mark, and returns the serial number of the fiber that presented, or else of the real thread. */
uint32_t fibers_take_present(struct live_process *process, struct workbench *bench, const struct mark *mark);

void fibers_free(struct fibers *fibers);
