/* What is known of a sound stream besides its cycles. */
#pragma once

#include "wire/records.h"

/* An ENTRY_SOUND holds from its time on. An ENTRY_XRUN has only the stream. */
struct sound_entry {
    uint32_t stream;
    uint32_t quantum, rate; /* in samples, and samples a second */
    uint32_t scheduling;    /* an enum jd_scheduling */
};
