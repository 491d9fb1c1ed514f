/* judder's own frame log: one row a present. */
#include "base/units.h"
#include "import/formats.h"

enum { MAX_OP_NAMES = 4096 };

static const struct number_style WHOLE = {0, true};

/* Names are bounded, so that a log which makes up a new one for each frame cannot fill the memory. */
static const char *op_name(struct catalog *catalog, struct span name) {
    const char *known = names_find(&catalog->names, name.text, name.length);
    if (known)
        return known;
    return catalog->names.by_hash.count < MAX_OP_NAMES ? span_name(name, catalog) : catalog_string(catalog, "other");
}

/* "extend:4096" or "gc". What follows the last colon is part of the name unless it is a number. */
static struct op parse_op(struct catalog *catalog, struct span text) {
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
    return (struct op){op_name(catalog, text), (uint64_t)bytes};
}

static uint8_t parse_ops(struct catalog *catalog, struct span cell, struct op ops[PRESENT_MAX_OPS]) {
    uint8_t count = 0;
    for (size_t start = 0; start < cell.length;) {
        const char *bar = memchr(cell.text + start, '|', cell.length - start);
        size_t length = bar ? (size_t)(bar - cell.text) - start : cell.length - start;
        struct span text = span_trim((struct span){cell.text + start, length});
        start += length + 1;
        if (!text.length)
            continue;
        struct op op = parse_op(catalog, text);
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

static bool read_moving(struct table *table, bool *moving) {
    int64_t number = 1;
    if (table_number(table, COLUMN_MOVING, WHOLE, &number) != NUMBER_BAD) {
        *moving = number != 0;
        return true;
    }
    struct span cell = table_cell(table, COLUMN_MOVING);
    *moving = span_is(cell, "true") || span_is(cell, "yes");
    return *moving || span_is(cell, "false") || span_is(cell, "no");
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
    if (!read_moving(table, &present->moving))
        return "has a moving that is neither 1 nor 0";
    present->hold = (uint32_t)hold;
    present->op_count = parse_ops(table->import->catalog, table_cell(table, COLUMN_OPS), ops);
    return NULL;
}

static void add_row(struct table *table, struct log_stream *stream, struct entry *entry) {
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
    import_present(import, stream, entry);
}

void read_frame_log(struct table *table) {
    struct op ops[PRESENT_MAX_OPS];
    struct entry entry = {.present.present = {.hold = 1, .moving = true, .ops = ops}};
    struct present *present = &entry.present.present;
    struct log_stream *stream = NULL;
    while (table_next_row(table)) {
        const char *fault = NULL;
        if (table_number(table, COLUMN_TIME, (struct number_style){FROM_SECONDS, false}, &present->time_ns) !=
            NUMBER_READ)
            fault = "has no time_s that is a number of seconds from 0 up";
        else if (table->header.cell_count > 1)
            fault = read_details(table, present, ops);
        if (fault) {
            table_skip_row(table, fault);
            continue;
        }
        if (!stream || header_has(&table->header, COLUMN_STREAM)) {
            struct span name = table_cell(table, COLUMN_STREAM);
            stream = import_stream(table->import, hash_bytes(name.text, name.length), name, table->text->line);
        }
        if (stream)
            add_row(table, stream, &entry);
    }
}
