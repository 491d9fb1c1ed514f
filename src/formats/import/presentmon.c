/* PresentMon's CSV: one row a present, of any number of swap chains. */
#include "base/units.h"
#include "formats/import/formats.h"
#include "formats/import/intervals.h"

static const struct number_style MILLISECONDS = {FROM_MILLISECONDS, false};

/* A flag or a count, which a data frame may have saved as 1.0. */
static bool cell_equals(struct table *table, enum column column, int64_t wanted) {
    int64_t number;
    return table_number(table, column, (struct number_style){0}, &number) == NUMBER_READ && number == wanted;
}

/* Negative if the row has none. */
static int64_t read_interval(struct table *table) {
    static const enum column BEST_FIRST[] = {COLUMN_BETWEEN_PRESENTS, COLUMN_FRAME_TIME, COLUMN_BETWEEN_STARTS};
    int64_t interval_ns = -1;
    for (size_t index = 0; index < COUNT_OF(BEST_FIRST); index++) {
        if (header_has(&table->header, BEST_FIRST[index])) {
            table_number(table, BEST_FIRST[index], MILLISECONDS, &interval_ns);
            return interval_ns;
        }
    }
    int64_t wait_ns;
    bool has_both = table_number(table, COLUMN_CPU_BUSY, MILLISECONDS, &interval_ns) == NUMBER_READ &&
                    table_number(table, COLUMN_CPU_WAIT, MILLISECONDS, &wait_ns) == NUMBER_READ;
    return has_both ? interval_ns + wait_ns : -1;
}

/* PresentMon's console application gives CPUStartTime in milliseconds, and its capture application in seconds. The
 * first rows tell which, before any of them is passed on. */
enum { ROWS_TO_TELL = 32 };

struct start_unit {
    bool is_told, is_seconds;
    int steps, short_steps; /* from a row to the next of its stream, when read as milliseconds */
};

static int64_t times_thousand(int64_t time_ns) {
    return min_ns(time_ns, TIME_MAX / 1000) * 1000;
}

static void tell_start_unit(struct import *import, struct start_unit *unit) {
    unit->is_told = true;
    unit->is_seconds = 2 * unit->short_steps > unit->steps;
    if (unit->is_seconds)
        ARRAY_EACH (stream, import->streams)
            if (!(*stream)->presents)
                (*stream)->time_ns = times_thousand((*stream)->time_ns);
}

static void follow_clock(struct table *table, struct log_stream *stream, struct start_unit *unit, int64_t interval_ns) {
    int64_t clock_ns;
    if (table_number(table, COLUMN_SECONDS, (struct number_style){FROM_SECONDS, false}, &clock_ns) == NUMBER_READ ||
        table_number(table, COLUMN_MILLISECONDS, MILLISECONDS, &clock_ns) == NUMBER_READ) {
        intervals_anchor(stream, clock_ns, interval_ns);
        table_follow_clock(table, stream, clock_ns);
    } else if (table_number(table, COLUMN_CPU_START, MILLISECONDS, &clock_ns) == NUMBER_READ) {
        intervals_anchor(stream, unit->is_seconds ? times_thousand(clock_ns) : clock_ns, 0);
        int64_t step_ns = table_follow_clock(table, stream, clock_ns);
        if (unit->is_told || !stream->block.count)
            return;
        unit->short_steps += step_ns < ARRAY_LAST(stream->block).interval_ns / 30;
        if (++unit->steps == ROWS_TO_TELL)
            tell_start_unit(table->import, unit);
    }
}

static struct log_stream *find_stream(struct table *table) {
    static const enum column KEY[] = {COLUMN_APPLICATION, COLUMN_PROCESS, COLUMN_SWAP_CHAIN};
    uint64_t key = 0;
    for (size_t index = 0; index < COUNT_OF(KEY); index++) {
        struct span cell = table_cell(table, KEY[index]);
        key = hash_mix(key, hash_bytes(cell.text, cell.length));
    }
    return import_stream(table->import, key, table_cell(table, COLUMN_APPLICATION), table->text->line);
}

/* "Intel XeSS-FG", "AMD AFMF" and the like. A kind that is not known still shows by its timing. */
static bool is_generated(struct span frame_type) {
    static const char *const SIGNS[] = {"FG", "AFMF", "Generated"};
    for (size_t index = 0; index < COUNT_OF(SIGNS); index++) {
        size_t length = strlen(SIGNS[index]);
        if (frame_type.length >= length &&
            span_is((struct span){frame_type.text + frame_type.length - length, length}, SIGNS[index]))
            return true;
    }
    return false;
}

/* From the first of the columns that the log has; 0 if there is none, or it is NA. COLUMNS ends the list. */
static int64_t read_first(struct table *table, const enum column *columns) {
    int64_t ns = 0;
    while (*columns != COLUMNS && !header_has(&table->header, *columns))
        columns++;
    if (*columns != COLUMNS)
        table_number(table, *columns, MILLISECONDS, &ns);
    return clamp_ns(ns, 0, TIME_MAX);
}

#define READ_FIRST(table, ...) read_first(table, (const enum column[]){__VA_ARGS__, COLUMNS})

/* Versions 2.0 to 2.3 count from the start of the frame on the CPU, and the others from the call of Present. */
static void read_fate(struct table *table, struct interval_row *row) {
    const struct header *header = &table->header;
    struct row_fate *fate = &row->fate;
    fate->ends_at_return = !header_has(header, COLUMN_BETWEEN_PRESENTS);
    fate->gives_own_stay = !header_has(header, COLUMN_BETWEEN_DISPLAYS);
    fate->latency_ns = READ_FIRST(table, COLUMN_UNTIL_DISPLAYED);
    fate->gpu_end_ns = READ_FIRST(table, COLUMN_UNTIL_RENDERED, COLUMN_RENDER_LATENCY);
    fate->has_gpu_end = fate->gpu_end_ns > 0;
    if (fate->ends_at_return && !fate->latency_ns && row->interval_ns >= 0) {
        int64_t until_call_ns = max_ns(row->interval_ns - row->wait_ns, 0);
        int64_t gpu_end_ns = READ_FIRST(table, COLUMN_GPU_LATENCY) + READ_FIRST(table, COLUMN_GPU_TIME);
        fate->latency_ns = max_ns(READ_FIRST(table, COLUMN_DISPLAY_LATENCY) - until_call_ns, 0);
        fate->gpu_end_ns = gpu_end_ns - until_call_ns;
        fate->has_gpu_end = gpu_end_ns > 0;
    }
    bool is_dropped =
        cell_equals(table, COLUMN_DROPPED_FLAG, 1) || span_is(table_cell(table, COLUMN_DROPPED_FLAG), "true");
    fate->kind = fate_of_row(row, header_has(header, COLUMN_DROPPED_FLAG), is_dropped);
}

void read_presentmon(struct table *table) {
    struct start_unit unit = {0};
    while (table_next_row(table)) {
        struct interval_row row = {table->text->line, .interval_ns = read_interval(table)};
        if (table_number(table, COLUMN_BETWEEN_DISPLAYS, MILLISECONDS, &row.displayed_ns) != NUMBER_READ)
            table_number(table, COLUMN_DISPLAYED_TIME, MILLISECONDS, &row.displayed_ns);
        if (table_number(table, COLUMN_IN_PRESENT, MILLISECONDS, &row.wait_ns) != NUMBER_READ)
            table_number(table, COLUMN_CPU_WAIT, MILLISECONDS, &row.wait_ns);
        row.generated = is_generated(table_cell(table, COLUMN_FRAME_TYPE));
        if (row.interval_ns < 0 && !row.displayed_ns) {
            table_skip_row(table, "has no frame time");
            continue;
        }
        row.gpu_ns = READ_FIRST(table, COLUMN_MS_GPU_BUSY, COLUMN_GPU_BUSY, COLUMN_GPU_ACTIVE);
        read_fate(table, &row);
        struct log_stream *stream = find_stream(table);
        if (!stream)
            continue;
        import_set_no_vsync(table->import, stream, cell_equals(table, COLUMN_SYNC_INTERVAL, 0));
        if (!row.generated)
            follow_clock(table, stream, &unit, row.interval_ns);
        intervals_add(table->import, stream, &row);
    }
    if (!unit.is_told)
        tell_start_unit(table->import, &unit);
    intervals_finish(table->import);
    table_check_order(table);
}
