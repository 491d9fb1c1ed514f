/* Answers a program that has asked for its numbers. */
#pragma once

#include "analysis/frames/totals.h"
#include "recorder/batch/batch.h"

/* `totals` are of the verdicts that `judge` has given; the frames that it still holds are counted as they stand.
 * Both may be null, for a stream that has not begun. Takes over the request's descriptor. */
void reply_with_totals(const struct request *request, const struct totals *totals, const struct judge *judge);
