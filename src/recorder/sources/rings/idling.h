/* Tells the intervals in which a program that draws only on change had nothing to draw. */
#pragma once

#include "recorder/sources/shared/process.h"

enum idling {
    IDLING_NONE,
    IDLING_POSSIBLE, /* the main loop took short naps, as a loop that polls for a job does too */
    IDLING_LIKELY,   /* it waited for input, or slept through whole ticks */
};

/* Takes each present of a stream. `given_hz` may be 0. */
enum idling find_idling(struct live_stream *stream, const struct jd_record_present *record, int64_t interval_ns,
                        double given_hz);
