/* Reads a source as lines of UTF-8 that end in LF, CR LF or CR. iconv converts any other encoding. */
#pragma once

#include <iconv.h>

#include "base/source.h"
#include "formats/import/cells.h"

enum { LINE_MAX_BYTES = 1 << 20 };

struct line_reader {
    struct source *source;
    const char *encoding; /* null for UTF-8, which is passed through unchecked */
    iconv_t converter;
    bool met_invalid_bytes;
    uint64_t bytes_read; /* not counting a byte-order mark */
    ARRAY(char) buffer;  /* a NUL follows its last byte */
    size_t position;
    size_t next_return; /* no carriage return lies between `position` and this */
    uint64_t line;      /* the number of the last line that was returned */
};

enum line_end { LINE_NONE, LINE_WHOLE, LINE_UNENDED, LINE_TOO_LONG };

/* A byte-order mark overrides `encoding`, which is an iconv name, or null for UTF-8. */
bool line_reader_open(struct line_reader *text, struct source *source, const char *encoding, struct error *error);

/* Fails if reading stopped early, at bytes that iconv could not convert. */
bool line_reader_close(struct line_reader *text, struct error *error);

/* Drops what is before `position`, and decodes more. Returns false at the end. */
bool line_reader_fill(struct line_reader *text);

/* The line lasts until the next call, and has no line end. */
enum line_end line_reader_next(struct line_reader *text, struct span *line);

/* For a quoted cell that holds line breaks: extends the last line past the closing quote, if that quote is near. The
 * breaks become spaces. */
enum line_end line_reader_join_quoted(struct line_reader *text, struct span *line, char separator);
