/* Copies records out of a thread's rings, whose every byte may be wrong and may change at any time. wire/ring.h has the
 * protocol. */
#pragma once

#include "base/array.h"
#include "recorder/sources/shared/segment.h"

/* How far a ring has been read. A zeroed cursor is at the ring's start. */
struct ring_cursor {
    uint32_t sequence, offset, next_record;
    uint64_t missed_blocks; /* since the last record that was read */
};

/* Whole records, copied from one block. */
struct copied_block {
    uint32_t slot;
    uint32_t ring;   /* an enum jd_ring_kind, or a kind that only a newer judder knows */
    uint32_t thread; /* the first record's writer; 0 if that is the writer of the ring's previous record */
    uint32_t lost;   /* records just before these */
    size_t offset, size;
};

/* A zeroed buffer is empty. */
struct drain_buffer {
    ARRAY(struct copied_block) blocks;
    ARRAY(uint64_t) words; /* the records, 8-byte aligned */
    uint64_t corrupt;
};

/* Adds what is new in a ring to `buffer`. */
void read_ring(const struct segment_view *view, uint32_t slot, uint32_t ring, struct ring_cursor *cursor,
               struct drain_buffer *buffer);

/* The record at `*offset` in a block, moving that on; null at the end, or at a record whose size makes no sense. */
const struct jd_record *next_record(struct drain_buffer *buffer, const struct copied_block *block, size_t *offset);
