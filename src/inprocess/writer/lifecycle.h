/* Starts the writer, and takes all its parts through a fork.
 *
 * This is the top of the writer. Each layer calls only those below it:
 *
 *     lifecycle, core                               the start, a fork, and the table of functions for libjudder
 *     segment, profile, statistics, sampler, ...    one feature each
 *     thread                                        a thread's slot
 *     ring, sites, session                          appending records, interning names, finding the recorder
 *     process, system                               the process's state, its pool, clocks and system calls
 */
#pragma once

#include "inprocess/writer/process.h"

/* Joins the session that the environment names. With no session and no hooks, makes a standalone segment that a
 * recorder can attach to. Call it once. */
bool jd_process_start(const struct jd_thread_hooks *hooks);

/* Gives a segment to a child that `leaves_children_out` kept from having one. */
void jd_process_record_child(void);
