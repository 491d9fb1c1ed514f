/* Holds the last few seconds of events until it is known which of them are worth keeping. */
#pragma once

#include "record/keep/allowance.h"
#include "record/keep/roster.h"
#include "record/keep/spans.h"

/* A zeroed one is empty. */
struct history {
    struct batch_list batches;
    span_array wanted;
    int64_t settled_ns;       /* what came before has been written or dropped */
    int64_t written_until_ns; /* the end of the last window that was settled */
    uint64_t events_written, traces_left_out, zones_left_out;
    struct allowance lines, brief_zones; /* past these they are left out, unless `keeps_floods` */
    struct allowance events;             /* only spent here: whoever asks for more must heed it */
    bool keeps_floods;
};

/* Asks for the events that overlap this time, as far as they are still held. */
void history_want(struct history *history, int64_t start_ns, int64_t end_ns);

/* Writes or drops the batches up to `time_ns`, and older ones for as long as more than `most_bytes` are held. */
void history_settle(struct history *history, struct roster *roster, struct scribe *scribe, int64_t time_ns,
                    size_t most_bytes);

/* The time since which about so many events have come; 0 if fewer are held. */
int64_t history_last_stretch(const struct history *history, size_t most_events);

void history_free(struct history *history);
