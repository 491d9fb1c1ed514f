/* What happened just before each mark. A frame's verdict and its cause may each come before or after the mark, so the
 * latest of both are remembered. Memory is bounded. */
#pragma once

#include "analysis/cause/cause.h"
#include "analysis/frames/judge.h"

enum { MAX_MARKS = 200, MARK_MAX_HITCHES = 3 };

struct marked_frame {
    uint32_t stream;
    enum frame_class class;
    uint64_t number;
    int64_t start_ns, end_ns;
    int64_t lost_ns; /* of a hitch */
};

struct marked_hitch {
    struct marked_frame frame;
    bool has_cause;
    struct cause cause;
};

/* One stream's frames before a mark. */
struct marked_stream {
    uint32_t id;
    uint64_t moving_frames, timed_frames, hitches;
    struct marked_frame longest; /* of the moving ones */
};

struct mark {
    uint64_t number; /* from 1, among those in the file */
    const char *note;
    int64_t from_ns, time_ns; /* the frames that overlap this time are the mark's */
    ARRAY(struct marked_stream) streams;
    uint64_t hitch_count;
    ARRAY(struct marked_hitch) hitches; /* of each stream, the few that lost most; worst first */
};

/* A zeroed one is empty. */
struct marks {
    ARRAY(struct mark) latest; /* in order of arrival */
    uint64_t count;
    int64_t settled_ns; /* the frames up to this time have their verdicts and causes */
    ARRAY(struct marked_frame) recent_frames;
    ARRAY(struct marked_hitch) recent_hitches;
};

static inline size_t mark_listed_hitches(const struct mark *mark) {
    return mark->hitch_count < MARK_MAX_HITCHES ? (size_t)mark->hitch_count : MARK_MAX_HITCHES;
}

/* `earliest_ns` is where the report's frames begin. */
void marks_add(struct marks *marks, const struct entry *entry, int64_t earliest_ns);
void marks_add_frame(struct marks *marks, const struct marked_frame *frame);

/* A hitch has been explained. Of `frame`, only the stream, the number and the end are read. */
void marks_add_cause(struct marks *marks, const struct marked_frame *frame, const struct cause *cause);

/* Pooling has given a hitch its final cause. */
void marks_refine_cause(struct marks *marks, uint32_t stream, uint64_t frame_number, const struct cause *cause);

/* The report leaves this stream out. */
void marks_forget_stream(struct marks *marks, uint32_t stream);

void marks_free(struct marks *marks);
