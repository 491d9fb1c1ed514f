/* Reports a stall while it is still going on. */
#pragma once

#include "analysis/report.h"

/* A zeroed alarm prints to standard error. */
struct stall_alarm {
    bool to_syslog;
    int64_t last_dump_ns;
    uint32_t announced_stream; /* whose stall was printed and is not over; or 0 */
};

/* An on_stall of struct analysis_options. Prints a dump at most once in 30 s, and a line when that stall is over. */
void sound_stall_alarm(void *alarm, const struct stream_report *stream, const struct stall *stall);
