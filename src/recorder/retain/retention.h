/* Decides what goes into the recording: every present, and events only around hitches, in a sample of on-time frames,
 * and in the last seconds. It judges the frames as they come in order to tell. */
#pragma once

#include "analysis/frames/pauses.h"
#include "analysis/frames/secondary_window.h"
#include "model/frame_range.h"
#include "recorder/retain/call_log.h"
#include "recorder/retain/own_profiles.h"
#include "recorder/retain/pending_events.h"
#include "recorder/retain/profiler.h"

struct retention {
    struct chunk_writer chunk_writer;
    struct thread_registry registry;
    struct pending_events pending;
    struct profiler profiler;
    struct call_log calls;
    struct own_profiles own_profiles;
    struct token_bucket prompt_lines;
    struct entry run;
    struct frame_range keep;
    struct pause_totals pauses;
    const struct statistics *statistics; /* the live analysis's, which has every chunk so far */
    struct map streams;                  /* by id */
    ARRAY(struct kept_stream *) live_streams, ended_streams;
    struct window_list windows;
    ARRAY(struct entry) notes, facts;
    uint64_t losses[LOSSES];
    struct cost cost;
    int64_t cost_written_ns;
    int64_t now_ns, flushed_ns;
    int64_t urgent_until_ns; /* the end of the last hitch, whose detail should reach the file soon */
    bool has_picture;        /* some stream so far was no stream of cycles */
};

/* `retention` must be zeroed. `run` is the ENTRY_RUN. */
void retention_start(struct retention *retention, struct file_writer *file, struct analysis *analysis,
                     const struct entry *run, struct frame_range keep);

/* Takes over the batch. */
void retention_add(struct retention *retention, struct batch *batch);

/* Writes all that is held, and the ENTRY_END unless `end` is null. */
void retention_finish(struct retention *retention, const struct end_entry *end);

void retention_free(struct retention *retention);
