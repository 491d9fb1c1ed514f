/* A stream's frame rate over the whole run, as a bounded list of segments.
 *
 * Frames are summed in short segments. Once there are too many, the two neighbours whose rates are most alike are
 * merged (bottom-up segmentation), so a change of rate keeps its time however long the run is. */
#pragma once

#include "analysis/frames/judge.h"
#include "analysis/graph/timeline.h"

/* The sums leave out freezes and lone late frames, which are hitches and say nothing about the pace. */
struct pace_segment {
    int64_t start_ns, end_ns;
    int64_t frames_ns; /* the sum of the intervals */
    int64_t due_ns;    /* and of what the fixed frames should have taken */
    uint64_t frames, holds;
    uint64_t fixed_frames; /* judged by a refresh period */
    uint64_t late_frames;
    uint64_t jumps;            /* from one frame time to the next, large enough to see */
    int64_t short_ns, long_ns; /* the sums of the jumps' two sides */
    uint64_t dropped_frames;   /* of a video */
};

/* A zeroed pace has no frames. */
struct pace {
    ARRAY(struct pace_segment) segments;
    struct pace_segment open;
    int64_t close_ns;                      /* when the open segment is long enough */
    int64_t previous_ns;                   /* the last interval for each hold; 0 after a hitch or a rest */
    uint64_t recent_late;                  /* a bit for each of the last frames, the latest lowest */
    uint64_t intervals, hitches;           /* all that have a verdict */
    uint64_t idle_intervals, idle_hitches; /* those that --on-demand would have left out */
};

/* Returns whether the frame began a segment, which happens at most twice a second. */
bool pace_add(struct pace *pace, const struct frame *frame);
void pace_finish(struct pace *pace);
void pace_free(struct pace *pace);

/* `later` follows `sum`, or `sum` is zeroed. */
void pace_segment_merge(struct pace_segment *sum, const struct pace_segment *later);

/* The mean time for one hold. The segment must have frames. */
static inline double segment_period_ns(const struct pace_segment *segment) {
    return (double)segment->frames_ns / (double)segment->holds;
}

static inline bool segment_is_fixed(const struct pace_segment *segment) {
    return segment->fixed_frames > segment->frames / 2;
}

/* Whether the frames come at the rate of film or video, which a display shows in a cadence. */
bool segment_is_film(const struct pace_segment *segment);

/* What is lost by merging two neighbours of these lengths and frame counts (Ward's criterion). */
double merge_cost(double first_ns, double first_frames, double second_ns, double second_frames);
