#include "analysis/frames/tally.h"

void tally_add(struct tally *tally, const struct frame *frame) {
    uint64_t moving_before = tally->totals.moving_frames;
    totals_add(&tally->totals, frame);
    if (tally->totals.moving_frames == moving_before)
        return;
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        int64_t ns = frame_measure_ns(frame, measure) / (measure == MEASURE_INTERVAL ? frame->present.hold : 1);
        tally->buckets[measure][clamp_ns(ns / TALLY_BUCKET_NS, 0, TALLY_BUCKETS - 1)]++;
    }
}
