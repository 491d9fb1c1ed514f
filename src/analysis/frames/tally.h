/* All the verdicts of a run, whichever stream they came from, as the stats file gives them. No count ever falls. */
#pragma once

#include "analysis/frames/totals.h"
#include "base/units.h"

#define TALLY_BUCKET_NS (250 * MICROSECOND)
enum { TALLY_BUCKETS = 256 };

/* A zeroed tally is empty. */
struct tally {
    struct totals totals;
    /* Of the moving frames, with each interval divided by its hold. The last bucket has no upper end. */
    uint64_t buckets[MEASURES][TALLY_BUCKETS];
};

void tally_add(struct tally *tally, const struct frame *frame);
