/* Waking the recorder. wire/bell.h has the protocol. All but jd_bell_open is safe in a signal handler. */
#pragma once

#include "inprocess/writer/process.h"
#include "wire/bell.h"

/* Maps the session's bell, if it has one. */
void jd_bell_open(void);

/* Tells of a segment that has just been published. */
void jd_bell_announce_segment(void);

/* Has the recorder poll this process, if a seccomp filter that is coming may forbid ringing. */
void jd_bell_stop_if_forbidden(void);
void jd_bell_stop(void);

void jd_bell_ring_awaited(uint32_t happened);

/* `happened` has bits of enum jd_awaited. */
static inline void jd_bell_tell(uint32_t happened) {
    if (LOAD(jd_process.segment->header.awaited) & happened)
        jd_bell_ring_awaited(happened);
}

/* Without the fence, the recorder could miss what was stored just before, and this thread miss the recorder's bit. */
static inline void jd_bell_tell_surely(uint32_t happened) {
    __sync_synchronize();
    jd_bell_tell(happened);
}

static inline void jd_bell_tell_record(uint32_t type) {
    uint64_t bit = UINT64_C(1) << type % 64;
    uint32_t happened = JD_AWAIT_RECORD | JD_AWAIT_ACTIVITY;
    if (LIKELY(!(bit & (JD_NEWS_RECORDS | JD_URGENT_RECORDS))))
        jd_bell_tell(happened);
    else
        jd_bell_tell_surely(happened | (bit & JD_URGENT_RECORDS ? JD_AWAIT_URGENT : JD_AWAIT_NEWS));
}

void jd_bell_tell_present(const struct jd_record_present *present, uint64_t ticks);
