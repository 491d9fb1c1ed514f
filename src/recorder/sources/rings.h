/* Copies records and tables out of a program's segment, whose every byte may be wrong and may change at any time. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "wire/records.h"

struct segment_view {
    struct jd_segment *memory;
    size_t size; /* at least JD_POOL_OFFSET */
};

/* How far a ring has been read. A zeroed one is at its start. */
struct ring_cursor {
    uint32_t sequence, offset, next_record;
    uint64_t missed_blocks; /* since the last record that was read */
};

/* Whole records, copied from one block. */
struct piece {
    uint32_t slot;
    enum jd_ring_kind ring;
    uint32_t thread; /* who wrote the first; 0 if it is whoever wrote the ring's last */
    uint32_t lost;   /* records just before these */
    size_t offset, size;
};

/* A zeroed one is empty. */
struct haul {
    ARRAY(struct piece) pieces;
    ARRAY(uint64_t) words; /* the records, 8-byte aligned */
    uint64_t corrupt;
};

uint32_t segment_slot_count(const struct segment_view *view);

/* Adds what is new in a ring to `haul`. */
void read_ring(const struct segment_view *view, uint32_t slot, enum jd_ring_kind ring, struct ring_cursor *cursor,
               struct haul *haul);

/* The record at `*offset` in a piece, moving that on; null at the end, or at one whose size makes no sense. */
const struct jd_record *next_record(struct haul *haul, const struct piece *piece, size_t *offset);

static inline size_t record_size(const struct jd_record *record) {
    return record->type_and_size >> 16;
}

static inline enum jd_record_type record_type(const struct jd_record *record) {
    return (enum jd_record_type)(record->type_and_size & 0xFFFF);
}

/* Copies a site's name, or returns false. */
bool read_site(const struct segment_view *view, uint32_t id, char *name, size_t capacity);

/* Copies the file and line of a site that read_site has accepted. */
void read_site_place(const struct segment_view *view, uint32_t id, char *file, size_t capacity, uint32_t *line);

/* Returns false if the entry is unused or changing. */
bool read_module(const struct segment_view *view, uint32_t index, struct jd_module *module);

#define SHARED_LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
