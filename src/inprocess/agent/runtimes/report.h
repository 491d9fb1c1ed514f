/* What the in-process part of a runtime calls to report to the recorder. All are safe in a signal handler. */
#pragma once

#include "inprocess/writer/core.h"
#include "runtimes/runtime.h"

/* The process has this runtime, but in a version that judder cannot read. The report prints the table's note. */
void jd_runtime_unsupported(enum jd_runtime_id runtime);

/* A pause, such as a collection, that the calling thread set off. `name` is a site; `ticks` may be in the past. */
void jd_runtime_pause_begin(uint32_t name, uint64_t ticks);
void jd_runtime_pause_end(void);

/* Ends a pause that the calling thread carried out for the thread with this serial number, which then owns it. */
void jd_runtime_pause_end_for(uint32_t requester);

/* Whether a collector is stopping the other threads by signal. Waits that its signal interrupts are marked. */
void jd_runtime_set_world_stopped(bool is_stopped);
bool jd_runtime_world_is_stopped(void);
