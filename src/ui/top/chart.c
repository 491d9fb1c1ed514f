#include "ui/top/chart.h"

#include "base/units.h"

const int64_t ZOOM_NS[ZOOMS] = {0, 100 * MILLISECOND, 250 * MILLISECOND, SECOND, 10 * SECOND, 60 * SECOND};

/* More than a judge ever holds back. */
enum { MAX_UNJUDGED = 1 << 14 };

static struct column *column_numbered(struct strip *strip, int64_t number) {
    for (int64_t fresh = max_ns(strip->newest + 1, number - CHART_COLUMNS + 1); fresh <= number; fresh++)
        strip->columns[fresh % CHART_COLUMNS] = (struct column){0};
    strip->newest = max_ns(strip->newest, number);
    return &strip->columns[number % CHART_COLUMNS];
}

/* A long frame fills every column that it spans. Returns the last. */
static struct column *add_interval(struct strip *strip, int zoom, int64_t start_ns, int64_t end_ns,
                                   enum severity severity) {
    int64_t last = ZOOM_NS[zoom] ? end_ns / ZOOM_NS[zoom] : strip->newest + 1;
    int64_t first = ZOOM_NS[zoom] ? (start_ns + ZOOM_NS[zoom] - 1) / ZOOM_NS[zoom] : last;
    for (int64_t number = clamp_ns(first, last - CHART_COLUMNS + 1, last); severity && number <= last; number++) {
        struct column *column = column_numbered(strip, number);
        column->worst_ns = max_ns(column->worst_ns, end_ns - start_ns);
        column->severity = severity > column->severity ? severity : column->severity;
    }
    return column_numbered(strip, last);
}

void chart_add_present(struct chart *chart, int64_t time_ns) {
    chart->judged += chart->presents.count - chart->judged > MAX_UNJUDGED;
    time_ns = clamp_ns(time_ns, chart->presents.count ? ARRAY_LAST(chart->presents) : 0, TIME_MAX);
    /* Those that were judged are cleared away now and then, and not with each verdict. */
    if (chart->judged > chart->presents.count / 2) {
        ARRAY_REMOVE(chart->presents, 0, chart->judged);
        chart->judged = 0;
    }
    ARRAY_PUSH(chart->presents, time_ns);
}

static enum severity severity_of(enum frame_class class) {
    if (class == FRAME_STATIC || class == FRAME_LOST)
        return SEVERITY_NONE;
    if (class == FRAME_UNTIMED || class == FRAME_HANDOVER)
        return SEVERITY_UNJUDGED;
    return class < FRAME_LATE ? SEVERITY_FINE : class == FRAME_LATE ? SEVERITY_LATE : SEVERITY_FROZEN;
}

void chart_add_frame(struct chart *chart, const struct frame *frame) {
    for (int zoom = 0; zoom < ZOOMS; zoom++) {
        struct column *column = add_interval(&chart->strips[zoom], zoom, frame->start_ns, frame->present.time_ns,
                                             severity_of(frame->class));
        column->timed_frames += frame->class >= FRAME_ON_TIME && frame->class <= FRAME_LATE;
        column->late_frames += frame->class == FRAME_LATE;
    }
    chart->usual_ns = frame->expected_ns ? frame->expected_ns : chart->usual_ns;
    while (chart->judged + 1 < chart->presents.count &&
           chart->presents.items[chart->judged + 1] <= frame->present.time_ns)
        chart->judged++;
}

void chart_read(const struct chart *chart, int zoom, int64_t now_ns, struct strip *strip) {
    *strip = chart->strips[zoom];
    const int64_t *times = chart->presents.items;
    for (size_t index = chart->judged + 1; index < chart->presents.count; index++)
        add_interval(strip, zoom, times[index - 1], times[index], SEVERITY_UNJUDGED);
    if (ZOOM_NS[zoom])
        column_numbered(strip, now_ns / ZOOM_NS[zoom]);
}

double chart_fps(const struct chart *chart) {
    struct strip strip;
    chart_read(chart, ZOOM_FRAMES, 0, &strip);
    int frames = 0;
    int64_t total_ns = 0;
    for (; frames < CHART_COLUMNS && total_ns < SECOND && strip_column(&strip, frames)->severity; frames++)
        total_ns += strip_column(&strip, frames)->worst_ns;
    return total_ns ? frames / to_seconds(total_ns) : 0;
}

void chart_free(struct chart *chart) {
    ARRAY_FREE(chart->presents);
}
