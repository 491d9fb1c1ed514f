/* Looks back through a queue, to where the thread that feeds the presenter fell behind. */
#pragma once

#include "analysis/cause/candidate.h"

/* `candidate` lies in a producer. Replaces it with what the producer did that was unusual for it, if there is such a
 * thing, and says whether it did. The frames that were on time meanwhile then leave the baseline. */
bool look_back(struct candidate *candidate, const struct walked_frame *frame, struct baseline *baseline);

/* A player that finds no picture ready drops the frame and waits for nobody, so the path does not lead to its decoder.
 * This looks for unusual work on any thread of the process, in the frame and just before it. Returns false, and sets up
 * nothing, if none stands out. */
bool find_cause_of_drops(struct candidate *candidate, const struct walked_frame *frame, struct baseline *baseline);
