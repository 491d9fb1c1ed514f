/* Sorts a process's presents into streams, and gives each the ops that were noted for it. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Takes a present, the end of a window, a rate, a change of motion or a request. */
void streams_take(struct reader *reader, const struct ordered_record *ordered);

/* Null if there is none. */
struct live_stream *streams_find_open(struct reader *reader, uint32_t source, uint64_t key);

/* Fills in the entry's id and process. Null if the run has too many streams. */
struct live_stream *streams_open(struct reader *reader, uint64_t key, int64_t time_ns, struct stream_entry entry);

/* Updates the stream's rough period. */
void streams_update_expectation(struct live_stream *stream, int64_t interval_ns, uint32_t hold);

/* Ends the streams whose windows have been gone for too long to come back. */
void streams_expire(struct reader *reader, int64_t time_ns);

void streams_end_all(struct reader *reader, int64_t time_ns);
