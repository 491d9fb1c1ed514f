#include "formats/import/line_reader.h"

#include <errno.h>
#include <inttypes.h>

enum { CHUNK_BYTES = 64 << 10 };

/* Skips a byte-order mark and returns the encoding that the mark names, which is null for UTF-8. */
static const char *take_byte_order_mark(struct source *source, const char *without_mark) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *encoding;
    } MARKS[] = {{"\xEF\xBB\xBF", 3, NULL},
                 {"\xFF\xFE\0\0", 4, "UTF-32LE"},
                 {"\0\0\xFE\xFF", 4, "UTF-32BE"},
                 {"\xFF\xFE", 2, "UTF-16LE"},
                 {"\xFE\xFF", 2, "UTF-16BE"}};
    size_t ready = source_fill(source, 4);
    for (size_t index = 0; index < COUNT_OF(MARKS); index++) {
        if (ready >= MARKS[index].size && !memcmp(source_bytes(source), MARKS[index].bytes, MARKS[index].size)) {
            source_skip(source, MARKS[index].size);
            return MARKS[index].encoding;
        }
    }
    return without_mark;
}

bool line_reader_open(struct line_reader *text, struct source *source, const char *encoding, struct error *error) {
    *text = (struct line_reader){source, .encoding = take_byte_order_mark(source, encoding)};
    if (text->encoding && (intptr_t)(text->converter = iconv_open("UTF-8", text->encoding)) == -1)
        return fail(error, "%s: the encoding %s is unknown; iconv --list shows the names that --encoding takes",
                    source->name, text->encoding);
    return true;
}

bool line_reader_close(struct line_reader *text, struct error *error) {
    ARRAY_FREE(text->buffer);
    if (text->encoding)
        iconv_close(text->converter);
    return !text->met_invalid_bytes || fail(error, "%s: the text is not valid %s after %" PRIu64 " bytes",
                                            text->source->name, text->encoding, text->bytes_read);
}

bool line_reader_fill(struct line_reader *text) {
    if (text->position)
        ARRAY_REMOVE(text->buffer, 0, text->position);
    text->position = text->next_return = 0;
    ARRAY_RESERVE(text->buffer, text->buffer.count + CHUNK_BYTES + 1);
    size_t ready = source_fill(text->source, CHUNK_BYTES);
    size_t used = ready < CHUNK_BYTES ? ready : CHUNK_BYTES;
    char *input = (char *)source_bytes(text->source);
    char *output = text->buffer.items + text->buffer.count;
    if (text->encoding) {
        /* A character that is cut off or does not fit stays in the source for the next call. */
        size_t left = used, room = CHUNK_BYTES;
        if (iconv(text->converter, &input, &left, &output, &room) == (size_t)-1 && errno == EILSEQ)
            text->met_invalid_bytes = true;
        used -= left;
    } else {
        output = mempcpy(output, input, used);
    }
    source_skip(text->source, used);
    text->bytes_read += used;
    *output = '\0';
    text->buffer.count = (size_t)(output - text->buffer.items);
    return used > 0;
}

/* The offset of the next line end, or the buffer's count. `next_return` saves a search for CR on every line. */
static size_t find_line_end(struct line_reader *text) {
    const char *bytes = text->buffer.items;
    if (text->next_return <= text->position) {
        const char *found = memchr(bytes + text->position, '\r', text->buffer.count - text->position);
        text->next_return = found ? (size_t)(found - bytes) : text->buffer.count;
    }
    const char *found = memchr(bytes + text->position, '\n', text->next_return - text->position);
    return found ? (size_t)(found - bytes) : text->next_return;
}

enum line_end line_reader_next(struct line_reader *text, struct span *line) {
    size_t end = find_line_end(text);
    /* Two bytes past a return show whether it is half of CR LF, or the start of the CR CR LF of a double conversion. */
    for (bool more = true; more && end + 2 >= text->buffer.count && end - text->position <= LINE_MAX_BYTES;) {
        more = line_reader_fill(text);
        end = find_line_end(text);
    }
    if (text->position == text->buffer.count)
        return LINE_NONE;
    const char *bytes = text->buffer.items;
    *line = (struct span){bytes + text->position, end - text->position};
    text->line++;
    if (line->length > LINE_MAX_BYTES)
        return LINE_TOO_LONG;
    text->position = end;
    if (end == text->buffer.count)
        return LINE_UNENDED;
    if (bytes[end] == '\r' && bytes[end + 1] == '\n')
        text->position += 1;
    else if (bytes[end] == '\r' && bytes[end + 1] == '\r' && bytes[end + 2] == '\n')
        text->position += 2;
    text->position++;
    return LINE_WHOLE;
}

enum line_end line_reader_join_quoted(struct line_reader *text, struct span *line, char separator) {
    enum { NEAR_BYTES = 4096 };
    size_t length = line->length;
    text->position = text->next_return = (size_t)(line->text - text->buffer.items);
    text->line--;
    if (text->buffer.count - text->position <= length + NEAR_BYTES)
        line_reader_fill(text);
    char *rest = text->buffer.items + text->position + length;
    size_t ready = text->buffer.count - text->position - length;
    const char *quote = closing_quote(rest, rest + (ready < NEAR_BYTES ? ready : NEAR_BYTES));
    /* Any other quote opens a cell of a later row, and this one was left open by mistake. */
    bool closes = quote && (quote[1] == separator || quote[1] == '\r' || quote[1] == '\n' || !quote[1]);
    for (; closes && rest < quote; rest++) {
        text->line += *rest == '\n' || (*rest == '\r' && rest[1] != '\n');
        if (*rest == '\r' || *rest == '\n')
            *rest = ' ';
    }
    return line_reader_next(text, line);
}
