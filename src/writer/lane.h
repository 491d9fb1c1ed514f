/* Appending records to a thread's lanes. All of it is safe in a signal handler. */
#pragma once

#include "writer/thread.h"

/* Returns a record of `size` bytes, rounded up to 8, with its head filled in, or null if it must be dropped.
 * The lane is then busy until it is closed or abandoned. */
void *jd_lane_open(struct jd_thread *self, enum jd_lane_kind lane, enum jd_record_type type, size_t size,
                   uint64_t ticks);

/* Makes the open record smaller. */
void jd_lane_trim(struct jd_record *record, size_t size);

void jd_lane_close(struct jd_thread *self, enum jd_lane_kind lane);
void jd_lane_abandon(struct jd_thread *self, enum jd_lane_kind lane);

/* Appends a jd_record_object. */
void jd_lane_write(struct jd_thread *self, enum jd_lane_kind lane, enum jd_record_type type, uint32_t word,
                   uint64_t object, uint64_t ticks);

/* Lets the inline code of judder.h append to the program lane, until its block is full or the writer needs it. */
void jd_lane_lend(struct jd_thread *self, struct jd_cursor_ *cursor);
void jd_lane_recall(struct jd_thread *self);
