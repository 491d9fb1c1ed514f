/* What every wrapper in the agent needs. */
#pragma once

#include "agent/dynamic.h"
#include "writer/lane.h"

#define EXPORT __attribute__((visibility("default")))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* The function that the program would have called with no agent. Works before the agent has started. */
#define NEXT(name)                                              \
    __extension__({                                             \
        static void *cached_;                                   \
        void *found_ = LOAD(cached_);                           \
        if (!LIKELY(found_))                                    \
            STORE(cached_, found_ = jd_next_definition(#name)); \
        (__typeof__(&(name)))found_;                            \
    })

/* Starts the agent unless that was done. Libraries may start threads before its constructor runs. */
void jd_agent_start(void);
