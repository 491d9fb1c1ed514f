/* Decides what goes into the recording: every present, and events only around hitches, in a sample of on-time frames,
 * and in the last seconds. It judges the frames as they come in order to tell. */
#pragma once

#include "analysis/judge/pauses.h"
#include "model/frame_range.h"
#include "record/keep/call_log.h"
#include "record/keep/history.h"
#include "record/keep/own_profiles.h"
#include "record/keep/profiler.h"

struct keeper {
    struct scribe scribe;
    struct roster roster;
    struct history history;
    struct profiler profiler;
    struct call_log calls;
    struct own_profiles own_profiles;
    struct allowance prompt_lines;
    struct entry run;
    struct frame_range keep;
    struct pause_totals pauses;
    const struct statistics *statistics; /* the live analysis's, which has every chunk so far */
    struct map streams;                  /* by id */
    ARRAY(struct kept_stream *) live_streams, ended_streams;
    ARRAY(struct entry) notes, facts;
    uint64_t losses[LOSSES];
    struct cost cost;
    int64_t cost_written_ns;
    int64_t now_ns, flushed_ns;
    int64_t urgent_until_ns; /* the end of the last hitch, whose detail should reach the file soon */
};

/* `keeper` must be zeroed. `run` is the ENTRY_RUN. */
void keeper_start(struct keeper *keeper, struct file_writer *file, struct analysis *analysis, const struct entry *run,
                  struct frame_range keep);

/* Takes over the batch. */
void keeper_add(struct keeper *keeper, struct batch *batch);

/* Writes all that is held, and the ENTRY_END unless `end` is null. */
void keeper_finish(struct keeper *keeper, const struct end_entry *end);

void keeper_free(struct keeper *keeper);
