/* Recording a call on a descriptor. */
#pragma once

#include "inprocess/agent/waits/waits.h"

/* Unlike jd_self, this never begins to record a new thread or a child of fork, which may be closing all it has. */
static inline bool jd_is_recorded(void) {
    return jd_thread.slot && LOAD(*jd_process.state) == JD_RECORDING;
}

/* As jd_wait_begin, and records what a read or a write releases at the other end. */
void jd_io_begin(struct jd_waiting *waiting, enum jd_wait kind, int fd);

/* Runs `call`, an expression, as a wait on `descriptor`. */
#define ON_DESCRIPTOR(kind, descriptor, call)    \
    __extension__({                              \
        struct jd_waiting waiting;               \
        jd_io_begin(&waiting, kind, descriptor); \
        __auto_type result = (call);             \
        jd_wait_end(&waiting, 0, 0);             \
        result;                                  \
    })
