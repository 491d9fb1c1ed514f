#include "analysis/findings/pace.h"

#include <math.h>

#include "base/units.h"

static const int64_t SHORTEST_SEGMENT_NS = SECOND / 2;
static const int64_t VISIBLE_JUMP_NS = 5 * MILLISECOND;

enum {
    MAX_SEGMENTS = 32,
    LEAST_FRAMES = 8,
    SEGMENTS_IN_AGE = 256, /* a new segment is at least this small a part of the run so far */
    LONE_LATE_MASK = 0xF,  /* a late frame is lone if none of the four before it was late */
};

double merge_cost(double first_ns, double first_frames, double second_ns, double second_frames) {
    /* Among neighbours of one rate, this makes the shortest pair the cheapest. */
    static const double least_difference = 1e-4;
    double first = first_frames * second_ns, second = second_frames * first_ns;
    double difference = (first - second) / (first + second + 1);
    return first_ns * second_ns / (first_ns + second_ns + 1) * (difference * difference + least_difference);
}

void pace_segment_merge(struct pace_segment *sum, const struct pace_segment *later) {
    if (!sum->frames)
        sum->start_ns = later->start_ns;
    sum->end_ns = later->end_ns;
    sum->frames_ns += later->frames_ns;
    sum->due_ns = min_ns(sum->due_ns + later->due_ns, TIME_MAX);
    sum->frames += later->frames;
    sum->holds += later->holds;
    sum->fixed_frames += later->fixed_frames;
    sum->late_frames += later->late_frames;
    sum->dropped_frames += later->dropped_frames;
    sum->jumps += later->jumps;
    sum->short_ns += later->short_ns;
    sum->long_ns += later->long_ns;
}

bool segment_is_film(const struct pace_segment *segment) {
    double hz = SECOND / fmax(segment_period_ns(segment), 1);
    return segment_is_fixed(segment) && hz > 23 && hz < 26;
}

static void merge_most_alike(struct pace *pace) {
    struct pace_segment *segments = pace->segments.items;
    size_t cheapest = 0;
    double least_cost = INFINITY;
    for (size_t i = 0; i + 1 < pace->segments.count; i++) {
        double cost = merge_cost((double)segments[i].frames_ns, (double)segments[i].holds,
                                 (double)segments[i + 1].frames_ns, (double)segments[i + 1].holds);
        if (cost < least_cost) {
            least_cost = cost;
            cheapest = i;
        }
    }
    pace_segment_merge(&segments[cheapest], &segments[cheapest + 1]);
    ARRAY_REMOVE(pace->segments, cheapest + 1, 1);
}

static void begin_segment(struct pace *pace, int64_t start_ns) {
    if (pace->segments.count == MAX_SEGMENTS)
        merge_most_alike(pace);
    if (pace->open.frames)
        ARRAY_PUSH(pace->segments, pace->open);
    int64_t age_ns = pace->segments.count ? start_ns - pace->segments.items[0].start_ns : 0;
    pace->close_ns = start_ns + max_ns(SHORTEST_SEGMENT_NS, age_ns / SEGMENTS_IN_AGE);
    pace->open = (struct pace_segment){.start_ns = start_ns};
}

/* A jump is visible if the longer frame also exceeds the shorter by half. */
static void count_jump(struct pace_segment *segment, int64_t one_ns, int64_t other_ns) {
    int64_t short_ns = min_ns(one_ns, other_ns), long_ns = max_ns(one_ns, other_ns);
    if (long_ns - short_ns >= VISIBLE_JUMP_NS && short_ns && long_ns - short_ns >= short_ns / 2) {
        segment->jumps++;
        segment->short_ns += short_ns;
        segment->long_ns += long_ns;
    }
}

/* Returns whether the hitch is part of the stream's pace. */
static bool add_hitch(struct pace *pace, const struct frame *frame) {
    pace->hitches++;
    pace->idle_hitches += frame->present.seems_idle;
    if (frame->present.seems_idle || frame->class != FRAME_LATE)
        return false;
    bool is_lone = !(pace->recent_late & LONE_LATE_MASK);
    pace->recent_late = pace->recent_late << 1 | 1;
    return !is_lone;
}

bool pace_add(struct pace *pace, const struct frame *frame) {
    int64_t previous_ns = pace->previous_ns;
    pace->previous_ns = 0;
    if (frame->class < FRAME_ON_TIME)
        return false;
    pace->intervals++;
    pace->idle_intervals += frame->present.seems_idle;
    if (frame_is_hitch(frame) && !add_hitch(pace, frame))
        return false;
    struct pace_segment *open = &pace->open;
    bool begins = !open->frames || (frame->start_ns >= pace->close_ns && open->frames >= LEAST_FRAMES);
    if (begins)
        begin_segment(pace, frame->start_ns);
    int64_t interval_ns = frame_interval_ns(frame);
    open->end_ns = frame->present.time_ns;
    open->frames_ns += interval_ns;
    open->frames++;
    open->dropped_frames += frame->present.dropped;
    open->holds += frame->present.hold;
    if (frame->pacing == PACING_FIXED) {
        open->fixed_frames++;
        open->due_ns = min_ns(open->due_ns + frame->expected_ns, TIME_MAX);
    }
    if (frame_is_hitch(frame)) {
        open->late_frames++;
        return begins;
    }
    pace->recent_late <<= 1;
    /* A video's frames have their own due times, and need not be evenly spaced. */
    if (!frame->present.due_ns)
        pace->previous_ns = frame->present.hold == 1 ? interval_ns : interval_ns / frame->present.hold;
    count_jump(open, previous_ns, pace->previous_ns);
    return begins;
}

void pace_finish(struct pace *pace) {
    if (pace->open.frames && pace->segments.count && pace->open.end_ns < pace->close_ns)
        pace_segment_merge(&ARRAY_LAST(pace->segments), &pace->open);
    else if (pace->open.frames)
        ARRAY_PUSH(pace->segments, pace->open);
    pace->open = (struct pace_segment){0};
}

void pace_free(struct pace *pace) {
    ARRAY_FREE(pace->segments);
}
