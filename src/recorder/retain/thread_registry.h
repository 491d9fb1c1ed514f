/* The live processes and threads. Each is written to a segment only when something in that segment refers to it. */
#pragma once

#include "recorder/retain/chunk_writer.h"

/* A zeroed one is empty. */
struct thread_registry {
    struct map processes, threads;
    struct map names; /* the hashes of the threads' names so far */
    ARRAY(struct entry) ended;
};

/* Takes an ENTRY_PROCESS, ENTRY_PROCESS_END, ENTRY_THREAD or ENTRY_THREAD_END. A thread with no name gives a priority.
 */
void thread_registry_update(struct thread_registry *registry, struct chunk_writer *writer, const struct item *item);

/* Makes sure that the segment names the process and, unless `serial` is 0, the thread. */
void thread_registry_describe(struct thread_registry *registry, struct chunk_writer *writer, uint32_t process,
                              uint32_t serial);

/* Lets go of the threads that have ended. Their last events may come after their end within a batch, not later. */
void thread_registry_sweep(struct thread_registry *registry, struct chunk_writer *writer);

void thread_registry_free(struct thread_registry *registry);
