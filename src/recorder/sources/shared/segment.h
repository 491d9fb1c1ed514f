/* Copies tables out of a program's segment, whose every byte may be wrong and may change at any time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wire/records.h"

struct segment_view {
    struct jd_segment *memory;
    size_t size; /* at least JD_SEGMENT_MIN_BYTES */
};

uint32_t segment_slot_count(const struct segment_view *view);

/* How many rings a slot has, and how many drop counters the segment has. A writer that is older or newer than this
 * recorder has fewer than JD_RINGS and JD_DROPS, or more. */
uint32_t segment_ring_count(const struct segment_view *view);
uint32_t segment_drop_count(const struct segment_view *view);

/* The size of the blocks of one of the segment's rings, or 0 if the size makes no sense. */
uint32_t segment_block_size(const struct segment_view *view, uint32_t ring);

/* Whether the program still has the segment mapped: its lock on the file goes with the mapping. */
bool segment_is_in_use(int fd);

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

/* Orders the copy before the check that follows. A sanitizer cannot follow a fence, and sees only this side anyway. */
static inline void finish_shared_copy(void) {
#ifndef __SANITIZE_THREAD__
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}
