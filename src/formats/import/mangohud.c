/* MangoHud's CSV: one row a frame, or one every so many milliseconds. */
#include <math.h>

#include "base/units.h"
#include "formats/import/formats.h"
#include "formats/import/intervals.h"

/* The first rows are held back until they have shown whether they are frames. */
enum { ROWS_TO_TELL = 4096, LEAST_STEPS_TO_TELL = 16 };

struct mangohud {
    struct log_stream *stream;
    bool is_told;
    ARRAY(struct interval_row) held;
    int64_t unit_ns; /* of frametime; 0 until a row has shown it */
    bool has_clock;
    double frames_ns, elapsed_ns; /* the same rows, by its frame times and by its clock */
    int64_t last_step_ns;         /* of its clock */
    size_t steps, timer_steps;
};

/* frametime is in microseconds up to 0.6.8 and in milliseconds since, under one name. Some versions smooth fps, so a
 * row far from both says nothing, unless it is the first. */
static void learn_unit(struct mangohud *log, int64_t fps_thousandths, int64_t frame_time_millionths) {
    double product = (double)fps_thousandths / 1e3 * (double)frame_time_millionths / 1e6;
    double tolerance = log->unit_ns ? 1.5 : 30;
    if (product > 1e3 / tolerance && product < 1e3 * tolerance)
        log->unit_ns = MILLISECOND;
    else if (product > 1e6 / tolerance && product < 1e6 * tolerance)
        log->unit_ns = MICROSECOND;
}

/* A sampling timer sleeps for whole milliseconds and wakes a little late, whatever the frame took. */
static void note_step(struct mangohud *log, int64_t step_ns, int64_t interval_ns) {
    int64_t unexplained_ns = llabs(step_ns - interval_ns);
    log->timer_steps += step_ns % MILLISECOND < MILLISECOND / 2 && unexplained_ns > 50 * MICROSECOND &&
                        llabs(step_ns - log->last_step_ns) < unexplained_ns / 2;
    log->steps++;
    log->last_step_ns = step_ns;
    log->frames_ns += (double)interval_ns;
    log->elapsed_ns += (double)step_ns;
}

/* The sums agree when the timer's period is near the frame time, so the single steps are looked at too. */
static bool is_sampled(const struct mangohud *log) {
    return fabs(log->frames_ns - log->elapsed_ns) > 0.1 * log->elapsed_ns ||
           (log->steps >= LEAST_STEPS_TO_TELL && 2 * log->timer_steps > log->steps);
}

static void release_held_rows(struct import *import, struct mangohud *log) {
    if (is_sampled(log))
        import_mark_sampled(import, log->stream);
    ARRAY_EACH (row, log->held)
        intervals_add(import, log->stream, row);
    ARRAY_FREE(log->held);
    log->is_told = true;
}

static void read_row(struct table *table, struct mangohud *log) {
    int64_t fps_thousandths = 0;
    int64_t frame_time_millionths = 0;
    table_number(table, COLUMN_FPS, (struct number_style){3, false}, &fps_thousandths);
    table_number(table, COLUMN_FRAME_TIME, (struct number_style){6, true}, &frame_time_millionths);
    learn_unit(log, fps_thousandths, frame_time_millionths);
    if (!frame_time_millionths || !log->unit_ns) {
        table_skip_row(table, frame_time_millionths ? "has an fps and a frametime that agree on no unit"
                                                    : "has no frame time");
        return;
    }
    struct interval_row row = {table->text->line, .interval_ns = frame_time_millionths / (MILLISECOND / log->unit_ns)};
    bool is_first = !log->stream;
    if (is_first)
        log->stream = import_stream(table->import, 0, (struct span){"", 0}, row.line);
    int64_t clock_ns;
    bool had_clock = log->has_clock;
    log->has_clock = table_number(table, COLUMN_ELAPSED, (struct number_style){0, true}, &clock_ns) == NUMBER_READ;
    if (log->has_clock) {
        if (is_first)
            intervals_anchor(log->stream, clock_ns, row.interval_ns);
        int64_t step_ns = table_follow_clock(table, log->stream, clock_ns);
        if (had_clock && step_ns >= 0 && !log->is_told)
            note_step(log, step_ns, row.interval_ns);
    }
    if (log->is_told)
        intervals_add(table->import, log->stream, &row);
    else
        ARRAY_PUSH(log->held, row);
    if (log->held.count == ROWS_TO_TELL)
        release_held_rows(table->import, log);
}

void read_mangohud(struct table *table) {
    struct mangohud log = {0};
    while (table_next_row(table))
        read_row(table, &log);
    if (!log.is_told)
        release_held_rows(table->import, &log);
    intervals_finish(table->import);
    table_check_order(table);
}
