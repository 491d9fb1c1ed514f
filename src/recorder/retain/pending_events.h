/* Holds the last few seconds of events until it is known which of them are worth keeping. */
#pragma once

#include "recorder/retain/detail_rates.h"
#include "recorder/retain/spans.h"
#include "recorder/retain/thread_registry.h"

/* A zeroed one is empty. */
struct pending_events {
    struct batch_list batches;
    span_array wanted;
    int64_t watermark_ns;     /* what came before has been written or dropped */
    int64_t written_until_ns; /* the end of the last window that was settled */
    int64_t batch_ns;         /* the time of the batch that is being written */
    uint64_t events_written, traces_left_out, zones_left_out;
    struct token_bucket lines, brief_zones; /* past these they are left out, unless `keeps_floods` */
    struct token_bucket events;             /* only spent here: whoever asks for more must heed it */
    bool keeps_floods;
};

/* Asks for the events that overlap this time, as far as they are still held. */
void pending_events_want(struct pending_events *pending, int64_t start_ns, int64_t end_ns);

/* Writes or drops the batches up to `time_ns`, and older ones for as long as more than `most_bytes` are held. */
void pending_events_flush(struct pending_events *pending, struct thread_registry *registry, struct chunk_writer *writer,
                          int64_t time_ns, size_t most_bytes);

/* The time since which about so many events have come; 0 if fewer are held. */
int64_t pending_events_recent_since(const struct pending_events *pending, size_t most_events);

void pending_events_free(struct pending_events *pending);
