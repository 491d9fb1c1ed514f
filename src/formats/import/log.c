#include "formats/import/log.h"

#include "formats/import/formats.h"

/* A title may start with a brace too, but not with a brace and a quote. JSON under a comment is still JSON, and is
 * best refused as such. */
static bool is_json(struct line_reader *text) {
    enum { FIRST_LINES = 3 };
    line_reader_fill(text);
    const char *start = text->buffer.items;
    for (int line = 0; line < FIRST_LINES; line++) {
        start += strspn(start, " \t\r\n");
        if (*start == '{') {
            char next = start[1 + strspn(start + 1, " \t\r\n")];
            if (next == '"' || next == '}')
                return true;
        }
        start += strcspn(start, "\r\n");
    }
    return false;
}

static bool read_table(struct import *import, struct line_reader *text) {
    struct table table;
    if (!table_open(&table, import, text))
        return false;
    import->summary->format = table.header.format;
    if (table.header.family == FAMILY_JUDDER)
        read_frame_log(&table);
    else if (table.header.family == FAMILY_MANGOHUD)
        read_mangohud(&table);
    else if (table.header.family == FAMILY_FRAPS)
        read_fraps(&table);
    else
        read_presentmon(&table);
    return !import->failed;
}

/* What is left of a log that is mostly unreadable would mislead. */
static bool check_enough_read(struct import *import) {
    const struct log_summary *summary = import->summary;
    if (summary->skipped_rows < 2 || summary->skipped_rows <= summary->rows / 2)
        return true;
    return import_fail(import, summary->first_skipped_line, "the row %s, and %llu of the %llu rows cannot be read",
                       summary->skip_cause, (unsigned long long)summary->skipped_rows,
                       (unsigned long long)summary->rows);
}

bool read_log(struct source *source, struct log_encoding *encoding, struct catalog *catalog, entry_callback *on_entry,
              void *context, struct log_summary *summary, struct error *error) {
    *summary = (struct log_summary){.format = ""};
    struct import import = {source->name, catalog, on_entry, context, summary, .error = error};
    struct line_reader text;
    if (!line_reader_open(&text, source, encoding->name, error))
        return false;
    bool was_read = is_json(&text) ? read_capframex_json(&import, &text) : read_table(&import, &text);
    was_read &= line_reader_close(&text, error);
    encoding->has_invalid_names = import.has_invalid_names;
    import_free(&import);
    return source_check(source, error) && was_read && check_enough_read(&import);
}
