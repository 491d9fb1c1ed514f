/* The stalls of a report: each begins with a dump, and ends with a present or with its stream. */
#pragma once

#include "analysis/state.h"

/* Takes an ENTRY_STALL. `stream` may be null. */
void stalls_add_dump(struct analysis *analysis, struct stream *stream, const struct entry *entry);

/* Takes any entry, for the threads of the next dump, the passing of time and the ends of processes. */
void stalls_take_entry(struct analysis *analysis, const struct entry *entry);

/* The stream's open stall, if it has one, has turned out to be none. */
void stalls_withdraw_open(struct stream *stream);

void stalls_take_present(struct stream *stream, const struct present *present);
void stalls_take_verdict(struct stream *stream, const struct frame *frame);
void stalls_end_stream(struct stream *stream, int64_t time_ns);

/* For a stream that is taken off the report, once every stream has ended. */
void stalls_forget_stream(struct report *report, uint32_t stream);

/* Once the stream has ended: the xruns during a final hang are the program's own fault. */
void stalls_explain_xruns(struct stream *stream);
