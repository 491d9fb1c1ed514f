/* Sorts a process's presents into streams, and gives each the ops that were noted for it. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Takes a present, the end of a window, a rate, a change of motion or a request. */
void streams_take(struct reader *reader, const struct ordered_record *ordered);

/* Ends the streams whose windows have been gone for too long to come back. */
void streams_expire(struct reader *reader, int64_t time_ns);

void streams_end_all(struct reader *reader, int64_t time_ns);
