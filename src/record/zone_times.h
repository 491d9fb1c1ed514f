/* Adds up every zone as it ends, before the keeper drops most of them. */
#pragma once

#include "record/image.h"

/* Counts the zone that is open at `depth`, and those that were left open inside it, as ending at this time. */
void zone_times_close(struct workbench *bench, struct slot_state *slot, uint32_t depth, int64_t time_ns);

/* Adds the times since the last call to the batch, about once a second and with `last`. */
void zone_times_hand_over(struct workbench *bench, int64_t now_ns, bool last);
