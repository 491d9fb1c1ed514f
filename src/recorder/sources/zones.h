/* Pairs the beginnings and ends of a thread's zones, and sums the times of all, whether or not their events are kept.
 */
#pragma once

#include "recorder/sources/process.h"

/* Takes the zone records that stand in a row in `piece` from `offset` on, and returns the offset after them. A program
 * may write millions a second, so they have this loop to themselves. */
size_t zones_take(struct live_process *process, struct workbench *bench, const struct piece *piece, size_t offset);

/* Adds the zones that are still open, as far as they have got. */
void zones_add_open(struct live_process *process, struct workbench *bench, int64_t time_ns);

/* Ends every zone that is open on the slot's thread. They are summed, but make no events. */
void zones_close_all(struct workbench *bench, struct slot_state *slot, int64_t time_ns);

/* Puts the sums into the batch once a second, or now with `last`. */
void zones_hand_over(struct workbench *bench, int64_t now_ns, bool last);
