/* Tells loading from play. docs/fixes.md states the rules. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/frames/judge.h"

/* A stream's start-up, which lasts until it first runs smoothly. A zeroed one has not ended. */
struct start_up {
    int64_t smooth_ns; /* of on-time frames since the last freeze */
    uint32_t frames;   /* likewise, of all frames */
    bool has_ended;
    bool ran_smoothly; /* it ended so, and not by the count of frames */
    int64_t end_ns;    /* of its last hitch, or its first present */
};

void start_up_add(struct start_up *start_up, const struct frame *frame);

/* Whether a hitch after the start-up was the loading of a level. */
bool is_level_load(enum frame_class class, const struct cause *cause);
