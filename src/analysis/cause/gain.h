/* What fixing causes would bring: from the time gained in a replay to the frame's verdict. */
#pragma once

#include "analysis/cause/replay.h"
#include "analysis/frames/judge.h"

struct gain {
    int64_t frames_on_time;
    int64_t saved_ns;
    int64_t late_frames; /* how many fewer; negative where freezes would become late frames */
    int64_t freezes;     /* how many fewer, gaps included */
};

/* By set of a frame's causes. */
struct gains {
    struct gain of[CAUSE_SETS];
};

struct gains predict_gains(struct walked_frame *frame, enum frame_class class, const struct diagnosis *diagnosis,
                           const struct baseline *baseline, const struct joins *joins);

void gain_add(struct gain *sum, const struct gain *more);
