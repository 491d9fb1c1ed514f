/* Sorts a process's presents into streams, and gives each the ops that were noted for it. */
#pragma once

#include "recorder/sources/process.h"

/* Takes a present, the end of a window, a rate, a change of motion or a request. */
void streams_take(struct live_process *process, struct workbench *bench, const struct mark *mark);

/* Ends the streams whose windows have been gone for too long to come back. */
void streams_expire(struct live_process *process, struct workbench *bench, int64_t time_ns);

/* Tells the retention thread whether a stream's silence is worth any detail. */
void stream_tell_motion(struct workbench *bench, const struct live_stream *stream, bool moving, int64_t time_ns);

void streams_end_all(struct live_process *process, struct workbench *bench, int64_t time_ns);
