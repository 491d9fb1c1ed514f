/* Calls the recorder's part of every runtime that a process has. */
#pragma once

#include "runtimes/runtime.h"

struct runtime_source {
    const struct jd_runtimes *shared; /* in the process's segment */
    jd_memory_reader *read;           /* reads the process's private memory */
    void *context;
};

enum jd_runtime_state runtime_state(const struct jd_runtimes *shared, enum jd_runtime_id runtime);

/* These are as in struct runtime_reader. A runtime that the process lacks has no frames and no lock. */
bool runtime_walk_thread(const struct runtime_source *source, enum jd_runtime_id runtime,
                         const struct runtime_walk *walk);
uint64_t runtimes_lock_holder(const struct runtime_source *source, uint64_t object);
bool runtimes_hide_c_library(const struct jd_runtimes *shared);
