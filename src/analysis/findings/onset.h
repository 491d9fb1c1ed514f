/* Tests whether a cause began or grew at some time, or comes only with something that the program does. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/occurrences.h"
#include "analysis/frames/totals.h"

/* The sample must be in order. The stream was in play between the two times. */
bool find_onset(const struct occurrences *occurrences, int64_t from_ns, int64_t until_ns, struct onset_finding *found);

bool find_trigger(const struct occurrences *occurrences, const struct totals *totals, struct onset_finding *found);
