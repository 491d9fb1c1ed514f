/* Recording a call that may block, and a call that may end another thread's wait. Neither changes errno. */
#pragma once

#include "inprocess/agent/hooking/wrap.h"

struct jd_waiting {
    struct jd_thread *self; /* null if nothing is being recorded */
    uint64_t start_ticks;
    uint64_t idle_ticks; /* from jd_idle_begin */
    uint64_t object;
    uint32_t *waiters; /* the count that this wait raised, or null */
    enum jd_wait kind;
    enum jd_wait outer_kind;
    bool outer_was_suspended;
    int fd;           /* names the file or peer, if not negative */
    const char *text; /* or this does, if not null */
};

/* For a process that is seldom on a frame's path: a bit for each kind of wait that is not recorded, or gets no stack.
 */
extern uint64_t jd_unrecorded_waits, jd_stackless_waits;

void jd_wait_begin(struct jd_waiting *waiting, enum jd_wait kind, uint64_t object);

/* Takes an enum jd_wait_flag and its value. Returns the time, or 0 if nothing is being recorded. */
uint64_t jd_wait_end(struct jd_waiting *waiting, uint32_t flags, uint64_t value);

/* Around a call in which an event loop waits for input. They nest; pass jd_idle_begin's result to jd_idle_end. */
uint64_t jd_idle_begin(void);
void jd_idle_end(uint64_t began_ticks);

/* Call these before the real release, so that it falls inside the wait that it ends. */
void jd_release_for(uint64_t object, uint32_t flags, uint64_t served_object); /* see struct jd_record_release */

static inline void jd_release(uint64_t object) {
    jd_release_for(object, 0, 0);
}

enum { JD_WAITER_BUCKETS = 1024 };
extern uint32_t jd_waiters[JD_WAITER_BUCKETS];

static inline uint32_t *jd_waiters_of(uint64_t object) {
    return &jd_waiters[(object * UINT64_C(0x9E3779B97F4A7C15)) >> 54];
}

/* For an object that this process alone can wait on: costs one load while nobody does. */
static inline void jd_release_if_awaited(uint64_t object) {
    if (LOAD(*jd_waiters_of(object)))
        jd_release(object);
}

/* Runs `call`, an expression, as a wait; `flags` may look at its `result`. */
#define WAIT_IN(kind, object, call, flags)      \
    __extension__({                             \
        struct jd_waiting waiting_;             \
        jd_wait_begin(&waiting_, kind, object); \
        __auto_type result = (call);            \
        jd_wait_end(&waiting_, (flags), 0);     \
        result;                                 \
    })

#define TIMED_OUT_IF(condition) ((condition) ? JD_WAIT_TIMED_OUT : 0u)
