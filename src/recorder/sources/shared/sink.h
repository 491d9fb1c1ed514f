/* Where the sources put their evidence: the open batch, and the rules for dropping evidence under a backlog. */
#pragma once

#include "model/losses.h"
#include "recorder/batch/batch.h"

struct sink {
    struct batch *batch;
    struct series_builder zones, lines; /* for that batch */
    struct catalog names;               /* for text that outlives a batch */
    struct catalog script_names;
    bool shedding;          /* the other threads are behind, so events are dropped */
    bool shedding_presents; /* they are so far behind that presents are dropped too */
    uint64_t losses[LOSSES], reported_losses[LOSSES];
    struct cost cost; /* the program's part */
    uint32_t stream_count;
    bool has_counted_calls;
};

/* `sink` must be zeroed. */
void sink_start(struct sink *sink);

/* Returns the entry's index among the batch's items. Its text must be in the batch's arena or in `names`. */
size_t sink_add_entry(struct sink *sink, const struct entry *entry);

/* Likewise, but while shedding it counts a loss and returns NO_ITEM. */
size_t sink_add_event(struct sink *sink, const struct event *event);
void sink_add_note(struct sink *sink, enum note_kind kind, const char *text);

/* Tells retention whether a stream owes frames, and so whether its silence is worth any detail. */
void sink_add_motion(struct sink *sink, uint32_t stream, bool moving, int64_t time_ns);

/* Has a note added later if the agent cannot get into this program. */
void sink_examine_program(struct sink *sink, const char *name);

/* The result lasts as long as the sink, and is never null. A `line` of 0 stands for the first. */
const struct location *sink_script_location(struct sink *sink, const char *name, const char *file, uint32_t first_line,
                                            uint32_t line);

/* Returns the batch so far, and opens another. */
struct batch *sink_take_batch(struct sink *sink, int64_t time_ns);

/* Frees text that the batches point to. */
void sink_free(struct sink *sink);
