/* Answers a program that has asked for its numbers. */
#pragma once

#include "analysis/judge/totals.h"
#include "record/batch/batch.h"

/* `totals` are of the verdicts that `judge` has given; the frames that it still holds are counted as they stand.
 * Both may be null, for a stream that has not begun. Takes over the question's descriptor. */
void answer_question(const struct request *question, const struct totals *totals, const struct judge *judge);
