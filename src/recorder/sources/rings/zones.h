/* Pairs the beginnings and ends of a thread's zones. Every zone's time is summed, even if its event is dropped. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Takes the zone records that stand in a row in `block` from `offset` on, and returns the offset after them. A program
 * may write millions a second, so they have this loop to themselves. */
size_t zones_take(struct reader *reader, const struct copied_block *block, size_t offset);

/* Adds the zones that are still open, as far as they have got. */
void zones_add_open(struct reader *reader, int64_t time_ns);

/* Ends the slot's open zones when their thread ended, if that is known. They are summed, but make no events. */
void zones_close_all(struct reader *reader, struct slot_state *slot, int64_t otherwise_ns);

/* Puts the sums into the batch once a second, or now with `last`. */
void zones_hand_over(struct ring_source *source, int64_t now_ns, bool last);
