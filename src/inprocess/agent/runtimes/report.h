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

/* The runtime's name for a thread, of which 63 bytes are kept. A `tid` of 0 is the calling thread. */
void jd_runtime_name_thread(uint32_t tid, const char *name);

/* A pause, such as a collection, that the calling thread set off. `name` is a site; `ticks` may be in the past. */
void jd_runtime_pause_begin(uint32_t name, uint64_t ticks);
void jd_runtime_pause_end(void);

/* Ends a pause that the calling thread carried out for the thread with this serial number, which then owns it. */
void jd_runtime_pause_end_for(uint32_t requester);

/* The same, for a collection whose generation was not known when it began. `requester` may be 0. */
void jd_runtime_collection_end(uint32_t requester, uint32_t generation);

/* Whether a collector is stopping the other threads by signal. Waits that its signal interrupts are marked. */
void jd_runtime_set_world_stopped(bool is_stopped);
bool jd_runtime_world_is_stopped(void);
