#include "formats/import/decoded_text.h"

enum { CHUNK_BYTES = 64 << 10, BYTE_ORDER_MARK = 0xFEFF };

static uint32_t unit_at(const struct decoded_text *text, const uint8_t *bytes) {
    uint32_t unit = 0;
    for (size_t index = 0; index < text->unit_bytes; index++)
        unit = unit << 8 | bytes[text->big_endian ? index : text->unit_bytes - 1 - index];
    return unit;
}

/* With no byte-order mark, wide text shows by the zeros in its first two characters. */
static bool starts_well(const struct decoded_text *text, const uint8_t *bytes, size_t size) {
    if (size < text->unit_bytes)
        return false;
    uint32_t first = unit_at(text, bytes);
    uint32_t second = size >= 2 * text->unit_bytes ? unit_at(text, bytes + text->unit_bytes) : 0;
    return first == BYTE_ORDER_MARK || (first && first < 0x100 && second && second < 0x100);
}

void decoded_text_open(struct decoded_text *text, struct source *source) {
    size_t size = source_fill(source, 8);
    for (size_t unit_bytes = 4; unit_bytes > 1; unit_bytes /= 2) {
        for (int big_endian = 0; big_endian < 2; big_endian++) {
            *text = (struct decoded_text){source, unit_bytes, .big_endian = big_endian};
            if (!starts_well(text, source_bytes(source), size))
                continue;
            if (unit_at(text, source_bytes(source)) == BYTE_ORDER_MARK)
                source_skip(source, unit_bytes);
            return;
        }
    }
    *text = (struct decoded_text){source, .unit_bytes = 1};
    if (size >= 3 && !memcmp(source_bytes(source), "\xEF\xBB\xBF", 3))
        source_skip(source, 3);
}

void decoded_text_close(struct decoded_text *text) {
    ARRAY_FREE(text->buffer);
}

/* Returns how many bytes it used. A pair of surrogates that straddles `size` is finished from what is `ready`. */
static size_t decode_wide(struct decoded_text *text, const uint8_t *bytes, size_t size, size_t ready) {
    size_t used = 0;
    while (used + text->unit_bytes <= size) {
        uint32_t character = unit_at(text, bytes + used);
        used += text->unit_bytes;
        uint32_t next = used + text->unit_bytes <= ready ? unit_at(text, bytes + used) : 0;
        if (character >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
            character = 0x10000 + ((character & 0x3FF) << 10 | (next & 0x3FF));
            used += text->unit_bytes;
        }
        text->buffer.count += encode_utf8(character, text->buffer.items + text->buffer.count);
    }
    return used;
}

bool decoded_text_fill(struct decoded_text *text) {
    if (text->position)
        ARRAY_REMOVE(text->buffer, 0, text->position);
    text->position = text->next_return = 0;
    ARRAY_RESERVE(text->buffer, text->buffer.count + 2 * CHUNK_BYTES);
    size_t ready = source_fill(text->source, CHUNK_BYTES + 4);
    size_t used = ready < CHUNK_BYTES ? ready : CHUNK_BYTES;
    if (text->unit_bytes > 1) {
        used = decode_wide(text, source_bytes(text->source), used, ready);
    } else if (used) {
        memcpy(text->buffer.items + text->buffer.count, source_bytes(text->source), used);
        text->buffer.count += used;
    }
    source_skip(text->source, used);
    text->buffer.items[text->buffer.count] = '\0';
    return used > 0;
}

/* The place of the next line end, or the buffer's count. A file with no returns is searched for one once a chunk. */
static size_t find_line_end(struct decoded_text *text) {
    const char *bytes = text->buffer.items;
    if (text->next_return <= text->position) {
        const char *found = memchr(bytes + text->position, '\r', text->buffer.count - text->position);
        text->next_return = found ? (size_t)(found - bytes) : text->buffer.count;
    }
    const char *found = memchr(bytes + text->position, '\n', text->next_return - text->position);
    return found ? (size_t)(found - bytes) : text->next_return;
}

enum line_end decoded_text_line(struct decoded_text *text, struct span *line) {
    size_t end = find_line_end(text);
    /* Two bytes past a return show whether it is half of CR LF, or the start of the CR CR LF of a double conversion. */
    for (bool more = true; more && end + 2 >= text->buffer.count && end - text->position <= LINE_MAX_BYTES;) {
        more = decoded_text_fill(text);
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

enum line_end decoded_text_join_quoted(struct decoded_text *text, struct span *line, char separator) {
    enum { NEAR_BYTES = 4096 };
    size_t length = line->length;
    text->position = text->next_return = (size_t)(line->text - text->buffer.items);
    text->line--;
    if (text->buffer.count - text->position <= length + NEAR_BYTES)
        decoded_text_fill(text);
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
    return decoded_text_line(text, line);
}
