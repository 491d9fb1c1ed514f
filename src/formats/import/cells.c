#include "formats/import/cells.h"

#include <string.h>
#include <strings.h>

static bool is_blank(char character) {
    return (unsigned char)character <= ' ';
}

static bool is_no_break_space(const char *text) {
    return text[0] == '\xC2' && text[1] == '\xA0';
}

struct span span_trim(struct span span) {
    const char *start = span.text;
    const char *end = start + span.length;
    while (start < end && (is_blank(*start) || (end - start > 1 && is_no_break_space(start))))
        start += is_blank(*start) ? 1 : 2;
    while (start < end && (is_blank(end[-1]) || (end - start > 1 && is_no_break_space(end - 2))))
        end -= is_blank(end[-1]) ? 1 : 2;
    return (struct span){start, (size_t)(end - start)};
}

const char *closing_quote(const char *text, const char *end) {
    while ((text = memchr(text, '"', (size_t)(end - text))) && text + 1 < end && text[1] == '"')
        text += 2;
    return text;
}

void split_cells(struct span line, char separator, struct cells *cells) {
    const char *text = line.text;
    const char *end = text + line.length;
    cells->count = 0;
    cells->has_open_quote = false;
    while (cells->count < ROW_MAX_CELLS) {
        while (text < end && *text == ' ')
            text++;
        const char *quote = NULL;
        if (text < end && *text == '"') {
            quote = closing_quote(text + 1, end);
            cells->has_open_quote |= !quote;
        }
        const char *stop = !separator ? end : quote ? quote : text;
        while (stop < end && *stop != separator)
            stop++;
        cells->items[cells->count++] = span_trim(quote ? (struct span){text + 1, (size_t)(quote - text - 1)}
                                                       : (struct span){text, (size_t)(stop - text)});
        if (stop == end)
            return;
        text = stop + 1;
    }
}

bool span_is(struct span span, const char *word) {
    return span.length == strlen(word) && !strncasecmp(span.text, word, span.length);
}
