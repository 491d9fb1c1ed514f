/* The recent frames of one stream, as the columns of a graph at each of a few scales, in fixed memory. */
#pragma once

#include "analysis/frames/judge.h"
#include "base/array.h"

enum { CHART_COLUMNS = 512, ZOOMS = 6, ZOOM_FRAMES = 0, ZOOM_USUAL = 2, ZOOM_SECONDS = 3 };

/* The time that a column stands for; 0 where a column is one frame. */
extern const int64_t ZOOM_NS[ZOOMS];

enum severity { SEVERITY_NONE, SEVERITY_UNJUDGED, SEVERITY_FINE, SEVERITY_LATE, SEVERITY_FROZEN };

struct column {
    int64_t worst_ns;
    enum severity severity;
    uint32_t timed_frames, late_frames;
};

/* A circular buffer: column number N is at index N modulo CHART_COLUMNS. */
struct strip {
    struct column columns[CHART_COLUMNS];
    int64_t newest;
};

/* A zeroed chart is empty. */
struct chart {
    struct strip strips[ZOOMS];
    int64_t usual_ns;        /* what the last frame should have taken; 0 if not known */
    ARRAY(int64_t) presents; /* their times */
    size_t judged;           /* the index in `presents` of the last present with a verdict */
};

/* A present shows at once, and gets its colour when its verdict comes. */
void chart_add_present(struct chart *chart, int64_t time_ns);
void chart_add_frame(struct chart *chart, const struct frame *frame);

/* Fills in `strip` so that it ends at `now_ns`, or with the last frame. */
void chart_read(const struct chart *chart, int zoom, int64_t now_ns, struct strip *strip);

/* `age` counts back from the newest, and is below CHART_COLUMNS. */
static inline const struct column *strip_column(const struct strip *strip, int age) {
    return &strip->columns[(uint64_t)(strip->newest - age) % CHART_COLUMNS];
}

/* Over the last second or so; 0 if not known. */
double chart_fps(const struct chart *chart);

void chart_free(struct chart *chart);
