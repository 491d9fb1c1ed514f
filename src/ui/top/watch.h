/* What judder top knows of a recording so far. Its memory is bounded, however long that gets. */
#pragma once

#include "analysis/analysis.h"
#include "ui/top/chart.h"

enum { WATCH_HITCHES = 256, WATCH_LINES = 256 };

struct watched_stream {
    uint32_t id;
    int64_t last_ns;
    struct chart chart;
};

struct watched_hitch {
    uint32_t stream;
    struct hitch frame; /* with no cause, parts or ops of its own */
    struct cause cause;
};

struct watch {
    struct analysis *analysis;
    ARRAY(struct watched_stream *) streams;
    ARRAY(struct process_entry) processes; /* the oldest of those alive */

    /* Rings, in which item number N is in place N modulo their size. */
    struct watched_hitch hitches[WATCH_HITCHES];
    struct trace_line lines[WATCH_LINES];
    uint64_t hitch_count, line_count;
};

struct watch *watch_new(struct analysis_options options);
void watch_free(struct watch *watch);

/* An entry_callback, whose names must come from the catalog of the watch's analysis. */
void watch_add(void *watch, const struct entry *entry);

/* Null if it has been forgotten. */
const struct watched_stream *watch_stream(const struct watch *watch, uint32_t id);
