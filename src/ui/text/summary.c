/* Goal: the fullest summary that fits on one screen. Method: lay it out with less and less detail, count the lines of
 * each layout, and print the first that fits. Whatever is left out is in judder report. */
#include "ui/text/summary.h"

#include <sys/ioctl.h>

#include "base/units.h"
#include "ui/text/cause_table.h"
#include "ui/text/findings.h"
#include "ui/text/fixes.h"
#include "ui/text/log_text.h"
#include "ui/text/marks_text.h"
#include "ui/text/sound_text.h"
#include "ui/text/text.h"

enum { SCREEN_ROWS = 24 };

/* The most of each thing that a layout shows. */
struct layout {
    size_t marks;
    bool brief_marks;
    size_t streams;
    size_t causes, other_causes; /* of the stream whose fixes are shown, and of each other stream */
    size_t findings;             /* of each stream */
    size_t warnings;
    size_t fixes;
};

/* The last has at most SUMMARY_LINES lines for any report. */
// clang-format off
static const struct layout LAYOUTS[] = {
    /* marks    streams  causes  findings  warnings  fixes */
    {5, false,  3,       5, 5,   8,        8,        3},
    {5, true,   3,       5, 2,   8,        8,        3},
    {5, true,   3,       5, 2,   8,        8,        1},
    {5, true,   3,       4, 1,   8,        8,        1},
    {5, true,   3,       2, 1,   8,        8,        1},
    {3, true,   3,       2, 1,   3,        4,        1},
    {2, true,   3,       2, 0,   2,        3,        1},
    {1, true,   2,       1, 0,   1,        2,        1},
    {1, true,   1,       1, 0,   1,        2,        1},
    {1, true,   1,       1, 0,   1,        2,        0},
};
// clang-format on

/* A hitch that goes counts for as much as a refresh, since a dropout of sound is short but plain to hear. */
static double worth_of_fixes(const struct stream_report *stream) {
    if (!stream->fixes.count || is_compositor(stream))
        return 0;
    const struct gain *gain = &stream->fixes.best[stream->fixes.count - 1].gain;
    return to_seconds(gain->saved_ns) + (double)gain->frames_on_time / 60;
}

/* A program's lesser window, such as a console, is redrawn seldom, and so seems to lose more time than the main one. */
static bool is_lesser_window(const struct report *report, const struct stream_report *stream) {
    ARRAY_EACH (other, report->streams)
        if ((*other)->pid == stream->pid && (*other)->source == stream->source && !stream_has_cycles(stream) &&
            (*other)->totals.frames / 2 > stream->totals.frames && (*other)->fixes.count)
            return true;
    return false;
}

/* The summary has room for the fixes of one stream. Null if none has any. */
static const struct stream_report *stream_to_fix(const struct report *report) {
    const struct stream_report *best = NULL;
    ARRAY_EACH (stream, report->streams)
        if (worth_of_fixes(*stream) > (best ? worth_of_fixes(best) : 0) && !is_lesser_window(report, *stream))
            best = *stream;
    return best;
}

static void print_stream(const struct printer *printer, const struct report *report, const struct stream_report *stream,
                         size_t most_findings, size_t most_causes) {
    print_stream_verdict(printer, report, stream);
    if (stream->rate.pacing == PACING_SAMPLED)
        return;
    print_xruns(printer, stream);
    print_brief_findings(printer, report, stream, most_findings);
    if (stream->groups.count && most_causes)
        print_cause_table(printer, report, stream, most_causes);
}

/* Streams come in the report's order, but compositors last, and a place is kept for `to_fix`. Returns how many have
 * frames. */
static size_t print_streams(const struct printer *printer, const struct report *report, const struct layout *layout,
                            const struct stream_report *to_fix) {
    size_t shown = 0, left_out = 0;
    bool keeps_place = to_fix;
    for (int compositors = 0; compositors <= 1; compositors++) {
        ARRAY_EACH (each, report->streams) {
            const struct stream_report *stream = *each;
            if (!stream->totals.frames || is_compositor(stream) != compositors)
                continue;
            keeps_place &= stream != to_fix;
            if (shown + keeps_place >= layout->streams) {
                left_out++;
                continue;
            }
            bool is_main = to_fix ? stream == to_fix : !shown;
            if (shown++)
                end_line(printer);
            print_stream(printer, report, stream, layout->findings, is_main ? layout->causes : layout->other_causes);
        }
    }
    if (left_out) {
        print(printer, FAINT, "and %s", counted_words(left_out, "more stream").text);
        end_line(printer);
    }
    return shown + left_out;
}

static void print_layout(const struct printer *printer, const struct report *report, const struct layout *layout) {
    const struct stream_report *to_fix = stream_to_fix(report);
    print_marks(printer, report, layout->marks, layout->brief_marks);
    if (!print_streams(printer, report, layout, to_fix))
        print_no_frames(printer, report);
    if (to_fix)
        print_brief_fixes(printer, report, to_fix, layout->fixes);
    print_first_caveats(printer, report, layout->warnings);
}

struct extent {
    unsigned columns;   /* at which lines wrap; 0 for never */
    unsigned width;     /* of the line so far */
    size_t lines, rows; /* a line that wraps takes several rows */
};

static void measure_span(void *out, enum style style, const char *text) {
    (void)style;
    struct extent *extent = out;
    if (*text != '\n') {
        extent->width += (unsigned)text_width(text);
        return;
    }
    extent->lines++;
    extent->rows += extent->columns && extent->width ? (extent->width - 1) / extent->columns + 1 : 1;
    extent->width = 0;
}

static bool fits(const struct report *report, const struct layout *layout, struct terminal_size terminal) {
    struct extent extent = {.columns = terminal.columns};
    print_layout(&(struct printer){&extent, measure_span}, report, layout);
    size_t extra_rows = terminal.rows > SCREEN_ROWS ? terminal.rows - SCREEN_ROWS : 0;
    return extent.lines <= SUMMARY_LINES && extent.rows <= SUMMARY_LINES + extra_rows;
}

struct terminal_size terminal_size_of(int fd) {
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) ? (struct terminal_size){0} : (struct terminal_size){size.ws_col, size.ws_row};
}

void print_summary(const struct printer *printer, const struct report *report, struct terminal_size terminal) {
    const struct layout *layout = LAYOUTS;
    while (layout + 1 < LAYOUTS + COUNT_OF(LAYOUTS) && !fits(report, layout, terminal))
        layout++;
    print_layout(printer, report, layout);
}
