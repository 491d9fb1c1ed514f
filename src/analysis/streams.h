/* The streams of an analysis, from their first entry to their totals and findings. */
#pragma once

#include "analysis/state.h"

/* Makes the stream if it is new, and returns null past the limit. A stream may be used before it is named, if the chunk
 * that named it was damaged. */
struct stream *streams_get(struct analysis *analysis, uint32_t id);

void streams_add_start_or_end(struct analysis *analysis, const struct entry *entry);
void streams_add_present(struct analysis *analysis, const struct present_entry *entry);
void streams_add_gpu_frame(struct analysis *analysis, const struct entry *entry);
void streams_add_refresh(struct analysis *analysis, const struct refresh_entry *refresh);

/* Takes an ENTRY_TOTALS, ENTRY_OP_TOTALS or ENTRY_DISTRIBUTION. */
void streams_add_totals(struct analysis *analysis, const struct entry *entry);

/* Takes an ENTRY_DISPLAY or ENTRY_PICTURE. */
void streams_add_to_screen(struct analysis *analysis, const struct entry *entry);

/* Takes an ENTRY_SOUND or ENTRY_XRUN. */
void streams_add_sound(struct analysis *analysis, const struct entry *entry);

/* Copies the judge's rate to the report. The stream must not have ended. */
void stream_update_rate(struct stream *stream);

/* Gives the remaining frames their verdicts. Does nothing to a stream that has ended. */
void stream_end(struct stream *stream, int64_t time_ns);

/* Completes the stream's report and adds its findings, once all its frames are settled. */
void stream_finish(struct stream *stream);

void stream_free(struct stream *stream);
