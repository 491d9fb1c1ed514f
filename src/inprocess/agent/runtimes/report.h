/* What the in-process part of a runtime calls to report to the recorder. All are safe in a signal handler. */
#pragma once

#include "inprocess/writer/core.h"
#include "runtimes/runtime.h"

/* The process has this runtime, but in a version that judder cannot read. The report prints the table's note.
 * An `attach` that calls this returns false. */
void jd_runtime_unsupported(enum jd_runtime_id runtime);

/* Whether the user gave --count-calls. Only then may a runtime change how scripts run, as with a debug hook. */
static inline bool jd_runtime_counts_calls(void) {
    return jd_process.settings.count_calls;
}

/* Counts one call of the function that jd_own_runtime.site(name, file, first_line) gave `site` for. */
void jd_runtime_count_call(uint32_t site);

/* A pause, such as a collection, that the calling thread set off. `name` is a site; `ticks` may be in the past. */
void jd_runtime_pause_begin(uint32_t name, uint64_t ticks);
void jd_runtime_pause_end(void);

/* Ends a pause whose generation was not known when it began. `requester` is the serial number of the thread that asked
 * for the pause, and then owns it; or 0. */
void jd_runtime_collection_end(uint32_t requester, uint32_t generation);

/* Whether a collector is stopping the other threads by signal. Waits that its signal interrupts are marked. */
void jd_runtime_set_world_stopped(bool is_stopped);
bool jd_runtime_world_is_stopped(void);
