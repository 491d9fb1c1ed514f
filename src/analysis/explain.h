/* Explains one frame from the events of its process. */
#pragma once

#include "analysis/report.h"

struct explanation {
    struct cause cause;
    ARRAY(struct part) parts;
};

struct frame_to_explain {
    const struct timeline *timeline; /* sorted */
    uint32_t presenter;
    int64_t start_ns, end_ns, expected_ns;
    int64_t unkept_ns;
};

/* Adds an on-time frame to the baseline. */
void learn_frame(const struct frame_to_explain *frame, struct baseline *baseline);

/* Adds the frame's path to the sum, if the recording holds all of it. */
void sum_frame(const struct frame_to_explain *frame, struct path_sum *sum);

/* Replaces `explanation`, and fills in the steps of `detail` unless that is null. */
void explain_frame(const struct frame_to_explain *frame, const struct baseline *baseline,
                   struct explanation *explanation, struct frame_report *detail);
