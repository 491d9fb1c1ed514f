/* The packets of a Perfetto trace: tracks, the events on them, and stack samples. */
#pragma once

#include <stdio.h>

#include "formats/export/protobuf.h"
#include "model/catalog.h"

/* Zeroed but for `out`, it has written nothing. */
struct packets {
    FILE *out;
    struct protobuf packet, interned, framed;
    size_t event_mark;
    struct map ids; /* of all that has been interned */
    struct map tracks;
    uint64_t flows;
    bool has_begun;
};

enum track_kind { TRACK_OF_SLICES, TRACK_OF_COUNTS, TRACK_OF_NANOSECONDS, TRACK_OF_BYTES };

/* These are TrackEvent's own numbers. */
enum packet_event { SLICE_BEGIN = 1, SLICE_END = 2, INSTANT = 3, COUNTER = 4 };

/* Says that times are on CLOCK_MONOTONIC. It must come first, if at all. */
void packets_set_clock(struct packets *packets, int64_t time_ns, uint64_t unix_ns);

/* Each returns the track, which is described on first use. A null name describes a process no further, and a pid of 0
 * gives track 0, the root. Of the tracks under one parent, `key` tells which. */
uint64_t process_track(struct packets *packets, uint32_t pid, const char *name);
uint64_t thread_track(struct packets *packets, uint32_t pid, uint32_t tid, const char *name);
uint64_t child_track(struct packets *packets, uint64_t parent, uint64_t key, enum track_kind kind, const char *name,
                     const char *suffix);

/* Arguments and flows come between these two. Of a track's events at one time, the reader keeps the written order. */
void event_open(struct packets *packets, uint64_t track, enum packet_event type, int64_t time_ns, const char *category,
                const char *name);
void event_close(struct packets *packets);

void event_add_number(struct packets *packets, const char *key, int64_t value);
/* These two add nothing for a null. */
void event_add_text(struct packets *packets, const char *key, const char *text);
void event_add_stack(struct packets *packets, const char *key, const struct stack *stack);
void event_start_flow(struct packets *packets);
void event_end_flow(struct packets *packets); /* the one last started */

/* Closes the open event, which is a SLICE_BEGIN, and writes the slice's end. */
void event_close_slice(struct packets *packets, uint64_t track, int64_t end_ns);

void packets_end_slice(struct packets *packets, uint64_t track, int64_t time_ns);
void packets_count(struct packets *packets, uint64_t track, int64_t time_ns, int64_t value);
void packets_sample(struct packets *packets, uint32_t pid, uint32_t tid, int64_t time_ns, const struct stack *stack);

void packets_free(struct packets *packets);
