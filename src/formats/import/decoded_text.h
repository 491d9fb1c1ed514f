/* A source as lines of UTF-8, whether it is in UTF-8, UTF-16 or UTF-32, and whichever way its lines end. */
#pragma once

#include "base/source.h"
#include "formats/import/cells.h"

enum { LINE_MAX_BYTES = 1 << 20 };

struct decoded_text {
    struct source *source;
    size_t unit_bytes;
    bool big_endian;
    ARRAY(char) buffer; /* a NUL follows its last byte */
    size_t position;
    size_t next_return; /* no carriage return lies between `position` and this */
    uint64_t line;      /* the number of the last one that was taken */
};

enum line_end { LINE_NONE, LINE_WHOLE, LINE_UNENDED, LINE_TOO_LONG };

void decoded_text_open(struct decoded_text *text, struct source *source);
void decoded_text_close(struct decoded_text *text);

/* Drops what is before `position`, and decodes more. Returns false at the end. */
bool decoded_text_fill(struct decoded_text *text);

/* The line lasts until the next call, and has no line end. */
enum line_end decoded_text_line(struct decoded_text *text, struct span *line);

/* For a cell that holds line breaks: lengthens the line that was just taken to the end of the one that closes its
 * quote, if one near it does. The breaks become spaces. */
enum line_end decoded_text_join_quoted(struct decoded_text *text, struct span *line, char separator);
