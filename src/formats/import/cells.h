/* Splits a line of a table into cells. */
#pragma once

#include "model/catalog.h"

enum { ROW_MAX_CELLS = 1024 };

/* Text that is part of a longer one. */
struct span {
    const char *text;
    size_t length;
};

struct cells {
    size_t count;
    bool has_open_quote;              /* a cell starts with a quote that the line does not close */
    struct span items[ROW_MAX_CELLS]; /* without their padding and their quotes */
};

/* A `separator` of ' ' is any run of blanks, and one of 0 leaves the line whole. Cells past the limit are dropped. */
void split_cells(struct span line, char separator, struct cells *cells);

/* Null if there is none before `end`. Doubled quotes stand for one, and close nothing. */
const char *closing_quote(const char *text, const char *end);

/* Takes off blanks, control characters and no-break spaces. */
struct span span_trim(struct span span);

/* Whether it is `word`, in any case. */
bool span_is(struct span span, const char *word);
