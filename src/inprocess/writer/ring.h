/* Appending records to a thread's rings. wire/ring.h has the protocol. All is safe in a signal handler. */
#pragma once

#include "inprocess/writer/thread.h"

/* Returns a record of `size` bytes, rounded up to 8, with its head filled in, or null if it must be dropped.
 * The ring is then busy until it is closed or abandoned. */
void *jd_ring_open(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, size_t size,
                   uint64_t ticks);

/* Makes the open record smaller. */
void jd_ring_trim(struct jd_record *record, size_t size);

void jd_ring_close(struct jd_thread *self, enum jd_ring_kind ring);
void jd_ring_abandon(struct jd_thread *self, enum jd_ring_kind ring);

/* Grows a ring to its full size and maps its pages, so that no later record causes a page fault. */
void jd_ring_reserve(struct jd_thread *self, enum jd_ring_kind ring);

/* Appends a jd_record_object. */
void jd_ring_write(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, uint32_t word,
                   uint64_t object, uint64_t ticks);

/* Appends a copy of a whole record, with this `word`. The record's own head is ignored. */
void jd_ring_append(struct jd_thread *self, enum jd_ring_kind ring, enum jd_record_type type, uint32_t word,
                    const struct jd_record *record, size_t size, uint64_t ticks);

/* Lets the inline code of judder.h append to the program ring, until its block is full or the writer needs it. */
void jd_ring_lend(struct jd_thread *self, struct jd_cursor_ *cursor);
void jd_ring_recall(struct jd_thread *self);
