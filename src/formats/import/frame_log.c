/* judder's own frame log: one row a present. */
#include <ctype.h>

#include "base/units.h"
#include "formats/import/formats.h"

/* Names are bounded, so that a log which makes up a new name for each frame cannot fill the memory. */
enum { MAX_OP_NAMES = 4096 };

static const struct number_style WHOLE = {0, true};

/* Undoes what `judder export` does to keep a name inert: an apostrophe before a formula, \xNN and doubled quotes. */
static struct span unescape(struct span cell, char name[NAME_MAX_BYTES + 1]) {
    const char *text = cell.text;
    const char *end = text + cell.length;
    size_t length = 0;
    if (cell.length > 1 && *text == '\'' && text[1] && strchr("=+-@'", text[1]))
        text++;
    while (text < end && length < NAME_MAX_BYTES) {
        if (end - text >= 4 && text[0] == '\\' && text[1] == 'x' && isxdigit((unsigned char)text[2]) &&
            isxdigit((unsigned char)text[3])) {
            name[length++] = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 4;
        } else {
            name[length++] = *text;
            text += end - text >= 2 && text[0] == '"' && text[1] == '"' ? 2 : 1;
        }
    }
    name[length] = '\0';
    return (struct span){name, length};
}

/* "extend:4096" or "gc". What follows the last colon is part of the name unless it is a number. */
static struct op parse_op(struct import *import, struct span text) {
    const char *colon = memrchr(text.text, ':', text.length);
    int64_t bytes = 0;
    if (colon) {
        char mark = '.';
        size_t name_length = (size_t)(colon - text.text);
        struct span number = span_trim((struct span){colon + 1, text.length - name_length - 1});
        if (parse_number(number, WHOLE, &mark, &bytes) == NUMBER_READ)
            text = span_trim((struct span){text.text, name_length});
        else
            bytes = 0;
    }
    char name[NAME_MAX_BYTES + 1];
    return (struct op){import_name(import, unescape(text, name), MAX_OP_NAMES), (uint64_t)bytes};
}

static uint8_t parse_ops(struct import *import, struct span cell, struct op ops[PRESENT_MAX_OPS]) {
    uint8_t count = 0;
    for (size_t start = 0; start < cell.length;) {
        const char *bar = memchr(cell.text + start, '|', cell.length - start);
        size_t length = bar ? (size_t)(bar - cell.text) - start : cell.length - start;
        struct span text = span_trim((struct span){cell.text + start, length});
        start += length + 1;
        if (!text.length)
            continue;
        struct op op = parse_op(import, text);
        uint8_t place = 0;
        while (place < count && ops[place].name != op.name)
            place++;
        if (place < count)
            ops[place].bytes = (uint64_t)min_ns((int64_t)(ops[place].bytes + op.bytes), TIME_MAX);
        else if (count < PRESENT_MAX_OPS)
            ops[count++] = op;
    }
    return count;
}

static bool read_switch(struct table *table, enum column column, bool usual, bool *is_on) {
    int64_t number = usual;
    if (table_number(table, column, WHOLE, &number) != NUMBER_BAD) {
        *is_on = number != 0;
        return true;
    }
    struct span cell = table_cell(table, column);
    *is_on = span_is(cell, "true") || span_is(cell, "yes");
    return *is_on || span_is(cell, "false") || span_is(cell, "no");
}

static bool read_count(struct table *table, enum column column, uint32_t *count) {
    int64_t number = 0;
    bool is_count = table_number(table, column, WHOLE, &number) != NUMBER_BAD && number <= UINT32_MAX;
    *count = (uint32_t)number;
    return is_count;
}

/* Only a row with cycle_flags is a cycle, since other logs may have columns such as work_ms. */
static const char *read_cycle(struct table *table, struct cycle *cycle) {
    static const enum column TIMES[] = {COLUMN_PERIOD, COLUMN_WAKE, COLUMN_WORK, COLUMN_BUDGET};
    int64_t ns[COUNT_OF(TIMES)] = {0};
    *cycle = (struct cycle){0};
    if (!table_cell(table, COLUMN_CYCLE_FLAGS).length)
        return NULL;
    if (!read_count(table, COLUMN_CYCLE_FLAGS, &cycle->flags))
        return "has a cycle_flags that is not a count";
    for (size_t index = 0; index < COUNT_OF(TIMES); index++)
        if (table_number(table, TIMES[index], (struct number_style){FROM_MILLISECONDS, false}, &ns[index]) !=
                NUMBER_READ ||
            ns[index] > TIME_MAX / 4)
            return "has a period_ms, wake_ms, work_ms or budget_ms that is not a time";
    *cycle = (struct cycle){ns[0], ns[1], ns[2], ns[3] - ns[1] - ns[2], cycle->flags};
    return NULL;
}

/* The columns that few logs but an exported one have. Returns why the row must be skipped, or null. */
static const char *read_rare_details(struct table *table, struct present *present, double *refresh_hz) {
    int64_t picohertz = 0;
    present->due_ns = 0;
    if (!read_switch(table, COLUMN_IDLE, false, &present->idle))
        return "has an awaited_input that is neither 1 nor 0";
    if (!read_count(table, COLUMN_LOST, &present->lost))
        return "has a lost_frames that is not a count";
    if (!read_count(table, COLUMN_DROPPED, &present->dropped))
        return "has a dropped_frames that is not a count";
    if (table_number(table, COLUMN_DUE, (struct number_style){FROM_SECONDS, false}, &present->due_ns) == NUMBER_BAD)
        return "has a due_s that is not a time";
    if (table_number(table, COLUMN_REFRESH, (struct number_style){12, false}, &picohertz) == NUMBER_BAD)
        return "has a refresh_hz that is not a rate";
    *refresh_hz = (double)picohertz / 1e12;
    return read_cycle(table, &present->cycle);
}

/* Reads all but the time. Returns why the row must be skipped, or null. */
static const char *read_details(struct table *table, struct present *present, struct op ops[PRESENT_MAX_OPS]) {
    const struct number_style milliseconds = {FROM_MILLISECONDS, false};
    int64_t hold = 1;
    present->blit_ns = present->wait_ns = 0;
    if (table_number(table, COLUMN_BLIT, milliseconds, &present->blit_ns) == NUMBER_BAD)
        return "has a blit_ms that is not a time";
    if (table_number(table, COLUMN_WAIT, milliseconds, &present->wait_ns) == NUMBER_BAD)
        return "has a wait_ms that is not a time";
    if (table_number(table, COLUMN_HOLD, WHOLE, &hold) == NUMBER_BAD || hold < 1 || hold > PRESENT_MAX_HOLD)
        return "has a hold that is not from 1 to 65,535";
    if (!read_switch(table, COLUMN_MOVING, true, &present->moving))
        return "has a moving that is neither 1 nor 0";
    present->hold = (uint32_t)hold;
    present->op_count = parse_ops(table->import, table_cell(table, COLUMN_OPS), ops);
    return NULL;
}

static void add_row(struct table *table, struct log_stream *stream, struct entry *entry, double refresh_hz) {
    struct import *import = table->import;
    if (entry->present.present.time_ns < stream->time_ns) {
        if (table->unended)
            table_skip_row(table, "is cut off");
        else
            import_fail(import, table->text->line,
                        "time_s goes back from %.6f to %.6f; sort the rows by time, and give each run its own file",
                        to_seconds(stream->time_ns), to_seconds(entry->present.present.time_ns));
        return;
    }
    /* A skipped row was most likely a present, and the interval across it would pass for a late frame. */
    if (stream->presents && stream->skipped_rows != import->summary->skipped_rows)
        stream->presents += import->streams.count == 1 ? import->summary->skipped_rows - stream->skipped_rows : 1;
    stream->skipped_rows = import->summary->skipped_rows;
    stream->presents += stream->presents ? entry->present.present.lost : 0;
    entry->present.present.lost = 0;
    if (refresh_hz != stream->refresh_hz)
        import->on_entry(import->context, &(struct entry){ENTRY_REFRESH, .refresh = { stream->id, refresh_hz }});
    stream->refresh_hz = refresh_hz;
    import_present(import, stream, entry);
}

/* A source bounds the rates that can be inferred. One that is not known changes nothing. */
static void read_source(struct table *table, const struct log_stream *stream) {
    char text[NAME_MAX_BYTES + 1];
    struct span name = unescape(table_cell(table, COLUMN_SOURCE), text);
    if (span_is(name, "sampled"))
        import_mark_sampled(table->import, stream);
    for (enum jd_source source = 0; source < JD_SOURCES; source++)
        if (span_is(name, source_name(source)))
            import_set_source(table->import, stream, source);
}

static struct log_stream *stream_of_row(struct table *table) {
    char text[NAME_MAX_BYTES + 1];
    struct span name = unescape(table_cell(table, COLUMN_STREAM), text);
    struct span id = table_cell(table, COLUMN_STREAM_ID);
    uint64_t key = hash_mix(hash_bytes(name.text, name.length), hash_bytes(id.text, id.length));
    struct log_stream *stream = import_stream(table->import, key, name, table->text->line);
    if (stream && !stream->presents)
        read_source(table, stream);
    return stream;
}

void read_frame_log(struct table *table) {
    struct op ops[PRESENT_MAX_OPS];
    struct entry entry = {.present.present = {.hold = 1, .moving = true, .ops = ops}};
    struct present *present = &entry.present.present;
    struct log_stream *stream = NULL;
    while (table_next_row(table)) {
        const char *fault = NULL;
        double refresh_hz = 0;
        if (table_number(table, COLUMN_TIME, (struct number_style){FROM_SECONDS, false}, &present->time_ns) !=
            NUMBER_READ)
            fault = "has no time_s that is a number of seconds from 0 up";
        else if (table->header.cell_count > 1)
            fault = read_details(table, present, ops);
        if (!fault && table->header.cell_count > 1)
            fault = read_rare_details(table, present, &refresh_hz);
        if (fault) {
            table_skip_row(table, fault);
            continue;
        }
        if (!stream || header_has(&table->header, COLUMN_STREAM) || header_has(&table->header, COLUMN_STREAM_ID))
            stream = stream_of_row(table);
        if (stream)
            add_row(table, stream, &entry, refresh_hz);
    }
}
