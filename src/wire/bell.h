/* How a program wakes a sleeping recorder.
 *
 * Goal: the recorder sleeps for as long as nothing needs it, though a program holds no descriptor to signal it by.
 *
 * Method: the bell is two futexes in a file of the session's folder, which every process maps. Before the recorder
 * reads a segment, it sets the bits of the header's `awaited`. When one of those things next happens, the writer clears
 * its bit and rings: it adds 1 to a futex, and wakes whoever waits there. So a process rings at most once a bit between
 * two readings. A recorder that will soon wake anyway waits on `urgent` alone, and looks at `any` when it wakes.
 *
 * Such a writer also changes its slot's `overhead_ticks` after each record but an inline one, so that the recorder can
 * pass over threads that have written nothing.
 *
 * The writer leaves the adding to the kernel (FUTEX_WAKE_OP). A sandbox can truncate the file, and a store would then
 * raise SIGBUS. A process that cannot ring lacks JD_RINGS_BELL, and is read every 20 ms. */
#pragma once

#include "wire/records.h"

#define JD_BELL_FILE "bell"

struct jd_bell {
    uint32_t any;
    uint32_t urgent; /* `any` is rung as well */
};

enum jd_awaited {
    JD_AWAIT_RECORD = 1,   /* any record but an inline one; the bit is only cleared, and nothing rings */
    JD_AWAIT_ACTIVITY = 2, /* the same, and it rings */
    JD_AWAIT_PRESENT = 4,
    /* A record of JD_NEWS_RECORDS, a change of libraries, a ring that is a sixth full, the start of exit, or a present
     * that differs from the last in its stream or flags. */
    JD_AWAIT_NEWS = 8,
    JD_AWAIT_URGENT = 16, /* a record of JD_URGENT_RECORDS, or a ring that is over three quarters full */
};

#define JD_RECORD_BIT(name) (UINT64_C(1) << JD_RECORD_##name)
/* The program waits for the answer. */
#define JD_URGENT_RECORDS (JD_RECORD_BIT(REQUEST) | JD_RECORD_BIT(PROFILE_REQUEST))
/* These change what the watchdog expects, or name something that must be looked up while it is still there. */
#define JD_NEWS_RECORDS                                                                                      \
    (JD_RECORD_BIT(STREAM_END) | JD_RECORD_BIT(MOTION) | JD_RECORD_BIT(THREAD) | JD_RECORD_BIT(THREAD_END) | \
     JD_RECORD_BIT(EXEC) | JD_RECORD_BIT(WINE))
_Static_assert(JD_RECORD_TYPES <= 64, "each type has a bit");

/* The extension's `present_time` is the low half of a present's ticks, shifted right by this much. */
enum { JD_PRESENT_TIME_SHIFT = 8 };
