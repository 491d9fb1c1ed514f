/* Looks back through a queue, to where the thread that feeds the presenter fell behind. */
#pragma once

#include "analysis/cause/candidate.h"

/* `candidate` lies in a producer. Replaces it with what the producer did that was unusual for it, if there is such a
 * thing, and says whether it did. The frames that were on time meanwhile then leave the baseline. */
bool look_back(struct candidate *candidate, const struct walked_frame *frame, struct baseline *baseline);
