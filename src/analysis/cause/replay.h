/* How much sooner a late frame would have ended without some of its causes. */
#pragma once

#include "analysis/cause/diagnosis.h"
#include "analysis/cause/joins.h"

/* A set of a frame's causes has a bit for each, the first cause lowest. */
enum { CAUSE_SETS = 1 << MAX_CAUSES };

/* Fills in the time gained for each set of the diagnosis's causes. The frame's pacing waits keep their length. */
void replay_frame(int64_t gained_ns[CAUSE_SETS], struct walked_frame *frame, const struct diagnosis *diagnosis,
                  const struct baseline *baseline, const struct joins *joins);
