/* One frame's path, as reports give it. */
#pragma once

#include "analysis/report.h"

typedef ARRAY(struct part) part_array;

struct explanation {
    part_array parts, peer_parts; /* as in struct hitch */
};

/* Replaces `explanation`, and fills in the steps of `detail` unless that is null. */
void explain_frame(const struct walked_frame *frame, const struct baseline *baseline, struct explanation *explanation,
                   struct frame_report *detail);
