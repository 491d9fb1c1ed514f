#include "formats/import/table.h"

static bool starts_with(struct span span, const char *start) {
    return span.length >= strlen(start) && !memcmp(span.text, start, strlen(start));
}

static bool refuse_binary(struct import *import, const struct line_reader *text) {
    struct span start = {text->buffer.items, text->buffer.count};
    if (starts_with(start, "PK\x03\x04") || starts_with(start, "\xD0\xCF\x11\xE0"))
        return !import_fail(import, 0, "this is a workbook or a zip file; save the log as CSV, or unpack it");
    if (starts_with(start, "\x1F\x8B") || starts_with(start, "\x28\xB5\x2F\xFD") ||
        starts_with(start, "\xFD"
                           "7zXZ"))
        return !import_fail(import, 0, "this is compressed; unpack it, or pipe it in and give - as the file");
    if (memchr(start.text, '\0', start.length < 16 ? start.length : 16))
        return !import_fail(import, 0,
                            "this is neither a recording nor a frame log in UTF-8; if it is text with no byte-order "
                            "mark, name its encoding, as in --encoding UTF-16LE");
    return false;
}

static bool contains(struct span line, const char *text) {
    return memmem(line.text, line.length, text, strlen(text)) != NULL;
}

/* MangoHud and FRAPS write files of averages beside a log, under names that differ from the log's only at the end. */
static bool refuse_summary(struct import *import, bool is_mangohud_summary) {
    static const struct {
        const char *tool, *ending, *log_ending;
    } SUMMARIES[] = {{"MangoHud", "_summary.csv", ".csv"},
                     {"FRAPS", " minmaxavg.csv", " frametimes.csv"},
                     {"FRAPS", " fps.csv", " frametimes.csv"}};
    const char *name = base_name(import->name);
    for (size_t index = is_mangohud_summary ? 0 : 1; index < COUNT_OF(SUMMARIES); index++) {
        int stem_length = (int)strlen(name) - (int)strlen(SUMMARIES[index].ending);
        if (stem_length >= 0 && !strcmp(name + stem_length, SUMMARIES[index].ending))
            return !import_fail(import, 0, "this is %s's summary, which holds no frames; the log beside it is %.*s%s",
                                SUMMARIES[index].tool, stem_length, name, SUMMARIES[index].log_ending);
    }
    return is_mangohud_summary &&
           !import_fail(
               import, 0,
               "this is MangoHud's summary, which holds no frames; the log is beside it, with no _summary in its name");
}

bool table_open(struct table *table, struct import *import, struct line_reader *text) {
    *table = (struct table){import, text, .fewest_cells = ROW_MAX_CELLS};
    if (refuse_binary(import, text))
        return false;
    bool is_capframex = false;
    bool is_mangohud_summary = false;
    uint64_t unitless_line = 0;
    while (text->line < HEADER_MAX_LINE) {
        struct span line;
        enum line_end end = line_reader_next(text, &line);
        if (end == LINE_NONE || end == LINE_TOO_LONG)
            break;
        if (contains(line, "Hardware monitoring log v"))
            return import_fail(import, 0,
                               "this is an MSI Afterburner log, whose rows are samples and not frames; "
                               "log every frame with PresentMon, CapFrameX or MangoHud");
        is_capframex |= contains(line, "//GameName=");
        is_mangohud_summary |= contains(line, "0.1% Min FPS");
        enum header_match match = match_header(line, &table->cells, &table->header);
        if (match == HEADER_NO_UNIT && !unitless_line)
            unitless_line = text->line;
        if (match != HEADER_FOUND)
            continue;
        if (is_capframex && table->header.family == FAMILY_PRESENTMON)
            table->header.format = "CapFrameX CSV";
        return table->header.repeated == COLUMNS ||
               import_fail(import, text->line, "two columns are named %s; remove or rename one",
                           COLUMN_NAMES[table->header.repeated]);
    }
    if (refuse_summary(import, is_mangohud_summary))
        return false;
    if (unitless_line)
        return import_fail(import, unitless_line,
                           "frametime may be in milliseconds or microseconds, and there is no fps column to tell by; "
                           "name it MsBetweenPresents only if it is in milliseconds and every frame has a row, which "
                           "is not so in a hardware monitor's log");
    return import_fail(import, 0,
                       "this is neither a recording nor a frame log: no header names time_s, MsBetweenPresents or "
                       "frametime");
}

void table_skip_row(struct table *table, const char *cause) {
    import_skip(table->import, table->text->line, cause);
}

enum number_status table_number(struct table *table, enum column column, struct number_style style, int64_t *value) {
    struct span cell = table_cell(table, column);
    if (!cell.length)
        return NUMBER_ABSENT;
    int64_t number;
    enum number_status status = parse_number(cell, style, &table->decimal_mark, &number);
    if (status == NUMBER_READ)
        *value = number;
    else if (status == NUMBER_AMBIGUOUS)
        import_fail(table->import, table->text->line,
                    "%s is \"%.*s\", which may have decimals or thousands; write every number with the same decimal "
                    "mark and no grouping",
                    COLUMN_NAMES[column], (int)cell.length, cell.text);
    return status;
}

static size_t filled_cells(const struct cells *cells) {
    size_t count = cells->count;
    while (count && !cells->items[count - 1].length)
        count--;
    return count;
}

/* A header in the middle of a file means that logs were joined. Returns true if the row is one, and adopts it. */
static bool take_new_header(struct table *table, struct span line) {
    static const enum column TELLING[] = {COLUMN_TIME,           COLUMN_FRAME_TIME, COLUMN_BETWEEN_PRESENTS,
                                          COLUMN_BETWEEN_STARTS, COLUMN_CPU_BUSY,   COLUMN_FRAPS_TIME};
    bool is_header = false;
    for (size_t index = 0; index < COUNT_OF(TELLING); index++) {
        struct span cell = table_cell(table, TELLING[index]);
        is_header |= cell.length && (unsigned char)*cell.text > '9';
    }
    if (!is_header)
        return false;
    struct header header;
    is_header = match_header(line, &table->cells, &header) == HEADER_FOUND;
    if (!is_header)
        split_cells(line, table->header.separator, &table->cells);
    else if (header.family == table->header.family && header.repeated == COLUMNS)
        table->header = header;
    else
        import_fail(table->import, table->text->line, "a log of another kind starts here; give each its own file");
    return is_header;
}

static bool is_total(struct span cell) {
    static const char *const WORDS[] = {"total", "totals", "grand total", "sum", "average", "mean"};
    for (size_t index = 0; index < COUNT_OF(WORDS); index++)
        if (span_is(cell, WORDS[index]))
            return true;
    return false;
}

/* A cut inside the last cell can be seen only if that cell had the same length in many rows before. */
static bool is_cut_off(const struct table *table) {
    enum { STEADY_ROWS = 16 };
    const struct cells *cells = &table->cells;
    if (cells->count < (table->fewest_cells < ROW_MAX_CELLS ? table->fewest_cells : table->header.cell_count))
        return true;
    bool is_read = false;
    for (enum column column = 0; (int)column < FIRST_OPTIONAL_COLUMN; column++)
        is_read |= table->header.places[column] == cells->count - 1 && column != COLUMN_OPS;
    return is_read && table->rows_of_that_length >= STEADY_ROWS &&
           cells->items[cells->count - 1].length < table->last_cell_length;
}

static void note_shape(struct table *table) {
    const struct cells *cells = &table->cells;
    size_t length = cells->items[cells->count - 1].length;
    table->fewest_cells = cells->count < table->fewest_cells ? cells->count : table->fewest_cells;
    table->rows_of_that_length = length == table->last_cell_length ? table->rows_of_that_length + 1 : 1;
    table->last_cell_length = length;
}

/* Words beyond the header's last column are somebody's note. A number there means that a cell was split in two. */
static bool has_extra_number(const struct table *table, size_t filled) {
    int64_t value;
    char mark = 0;
    return filled > table->header.cell_count &&
           parse_number(table->cells.items[filled - 1], (struct number_style){0}, &mark, &value) == NUMBER_READ;
}

bool table_next_row(struct table *table) {
    struct span line;
    enum line_end end;
    while (!table->import->failed && (end = line_reader_next(table->text, &line)) != LINE_NONE) {
        split_cells(line, table->header.separator, &table->cells);
        if (table->cells.has_open_quote) {
            end = line_reader_join_quoted(table->text, &line, table->header.separator);
            split_cells(line, table->header.separator, &table->cells);
        }
        if (end == LINE_TOO_LONG)
            return import_fail(table->import, table->text->line, "the line is longer than 1 MiB");
        size_t filled = filled_cells(&table->cells);
        struct span first = table->cells.items[0];
        bool starts_with_digit = first.length && *first.text >= '0' && *first.text <= '9';
        if (!filled)
            continue;
        if (!starts_with_digit && (starts_with(first, "# ") || starts_with(first, "//") || span_is(first, "#")))
            continue;
        if ((!starts_with_digit || filled > 1) && take_new_header(table, line))
            continue;
        table->import->summary->rows++;
        table->unended = end == LINE_UNENDED;
        if (table->unended && is_cut_off(table)) {
            table_skip_row(table, "is cut off");
        } else if (has_extra_number(table, filled)) {
            table_skip_row(table, "has more cells than the header (a decimal comma needs quotes or another separator)");
        } else if (!starts_with_digit && is_total(first)) {
            table_skip_row(table, "is a total");
        } else {
            note_shape(table);
            return true;
        }
    }
    return false;
}

int64_t table_follow_clock(struct table *table, struct log_stream *stream, int64_t clock_ns) {
    int64_t step_ns = clock_ns - stream->clock_ns;
    stream->clock_ns = clock_ns;
    if (step_ns < 0 && !table->backward_rows++)
        table->first_backward_line = table->text->line;
    return step_ns;
}

void table_check_order(struct table *table) {
    if (table->backward_rows > 2 && table->backward_rows > table->import->summary->rows / 4)
        import_fail(table->import, table->first_backward_line,
                    "the time goes back, here and in %llu more rows; sort the rows by time",
                    (unsigned long long)table->backward_rows - 1);
}
