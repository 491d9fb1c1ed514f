/* Waits on several objects that this process knows by small numbers: Windows handles, or ntsync's descriptors. */
#pragma once

#include "inprocess/agent/waits/waits.h"

/* No address has these bits. */
#define JD_HANDLE_OBJECTS (UINT64_C(1) << 61)
#define JD_NTSYNC_OBJECTS (UINT64_C(1) << 60)

struct jd_awaited {
    uint64_t family; /* one of the above */
    const uint32_t *numbers;
    uint32_t count;
    bool needs_all;
};

/* Counts the calling thread among the objects' waiters, and takes it off again. */
void jd_awaited_begin(const struct jd_awaited *awaited);
void jd_awaited_end(const struct jd_awaited *awaited);

/* The object whose release ended the wait, given the index that the wait returned; 0 if that is no object's. */
uint64_t jd_awaited_ender(const struct jd_awaited *awaited, uint32_t index);

/* Returns whether a thread of this process waits on the object. If so, the caller must record its release. */
bool jd_awaited_note_release(uint64_t object);
