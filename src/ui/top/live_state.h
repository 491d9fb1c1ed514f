/* What judder top knows of a recording so far. Memory stays bounded, however long the recording gets. */
#pragma once

#include "analysis/analysis.h"
#include "ui/top/chart.h"

enum { RECENT_HITCHES = 256, RECENT_LINES = 256 };

struct live_stream {
    uint32_t id;
    int64_t last_ns;
    struct chart chart;
};

struct recent_hitch {
    uint32_t stream;
    struct hitch frame; /* with no cause, parts or ops of its own */
    struct cause cause;
};

struct live_state {
    struct analysis *analysis;
    ARRAY(struct live_stream *) streams;
    ARRAY(struct process_entry) processes; /* live processes, up to a limit */

    /* Circular buffers: item number N is at index N modulo the size. */
    struct recent_hitch hitches[RECENT_HITCHES];
    struct trace_line lines[RECENT_LINES];
    uint64_t hitch_count, line_count;
};

struct live_state *live_state_new(struct analysis_options options);
void live_state_free(struct live_state *state);

/* An entry_callback, whose names must come from the catalog of the state's analysis. */
void live_state_add(void *state, const struct entry *entry);

/* Null if the stream was evicted to make room. */
const struct live_stream *live_state_stream(const struct live_state *state, uint32_t id);
