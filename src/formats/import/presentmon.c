/* PresentMon's CSV: one row a present, of any number of swap chains. */
#include "base/units.h"
#include "formats/import/formats.h"
#include "formats/import/intervals.h"

static const struct number_style MILLISECONDS = {FROM_MILLISECONDS, false};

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

/* When the interval ended; negative if the log has no clock of a known unit. */
static int64_t read_clock(struct table *table, int64_t interval_ns) {
    int64_t clock_ns = -1;
    if (table_number(table, COLUMN_SECONDS, (struct number_style){FROM_SECONDS, false}, &clock_ns) == NUMBER_READ ||
        table_number(table, COLUMN_MILLISECONDS, MILLISECONDS, &clock_ns) == NUMBER_READ)
        return clock_ns;
    if (table_number(table, COLUMN_CPU_START, MILLISECONDS, &clock_ns) == NUMBER_READ)
        return min_ns(clock_ns + max_ns(interval_ns, 0), TIME_MAX);
    return -1;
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

void read_presentmon(struct table *table) {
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
        struct log_stream *stream = find_stream(table);
        if (!stream)
            continue;
        import_set_no_vsync(table->import, stream, span_is(table_cell(table, COLUMN_SYNC_INTERVAL), "0"));
        int64_t clock_ns = read_clock(table, row.interval_ns);
        if (clock_ns >= 0 && !row.generated) {
            intervals_anchor(stream, clock_ns, row.interval_ns);
            table_follow_clock(table, stream, clock_ns);
        }
        intervals_add(table->import, stream, &row);
    }
    intervals_finish(table->import);
    table_check_order(table);
}
