/* Numbers that only some streams have for their frames, packed as web/series.js reads them. */
#pragma once

#include "analysis/analysis.h"

typedef ARRAY(uint8_t) byte_array;

/* Each point is a key and some values, with times in µs. The key of the first three is a time inside the frame, and
 * that of the others is the frame's index. */
enum series_kind {
    SERIES_GPU,      /* how long it was busy */
    SERIES_PICTURES, /* from the key to the hand-over, from then to its fate, and its flags */
    SERIES_XRUNS,    /* no values */
    SERIES_VIDEO,    /* how long after its due time it came, and how many were dropped before it */
    SERIES_CYCLES,   /* its length, its wake-up latency or -1, its work, its slack, and whether it was catching up */
    SERIES_KINDS,
};

enum { SERIES_MOST_NUMBERS = 6 };

/* A zeroed one is empty. */
struct page_series {
    byte_array bytes;
    size_t count;
    int64_t last[SERIES_MOST_NUMBERS];
};

void push_varint(byte_array *bytes, uint64_t value);
int64_t nearest_us(int64_t ns);

/* The stream that an entry adds to a series of, or 0. */
uint32_t page_series_stream_of(const struct entry *entry);

/* These take all of a stream's series. */
void page_series_add_entry(struct page_series all[SERIES_KINDS], const struct entry *entry);
void page_series_add_frame(struct page_series all[SERIES_KINDS], uint64_t index, const struct frame *frame);
void page_series_clear(struct page_series all[SERIES_KINDS]);
