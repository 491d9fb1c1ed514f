/* The rows of a log that is a table, without the titles, comments, blank lines and cut-off rows around them. */
#pragma once

#include "formats/import/header.h"
#include "formats/import/import.h"
#include "formats/import/line_reader.h"
#include "formats/import/number.h"

enum { HEADER_MAX_LINE = 1000 };

/* For struct number_style: the power of ten that converts a unit to nanoseconds. */
enum { FROM_SECONDS = 9, FROM_MILLISECONDS = 6 };

struct table {
    struct import *import;
    struct line_reader *text;
    struct header header;
    struct cells cells; /* of the current row */
    bool unended;       /* the current row is the last, and has no line end */
    char decimal_mark;

    /* The shape of the rows so far, which tells whether a last row with no line end was cut off. */
    size_t fewest_cells;
    size_t last_cell_length;
    uint64_t rows_of_that_length;

    uint64_t backward_rows, first_backward_line;
};

/* Reads up to and including the header. */
bool table_open(struct table *table, struct import *import, struct line_reader *text);

/* Returns false at the end, and once the import has failed. */
bool table_next_row(struct table *table);

/* Empty if the log or the row lacks it. */
static inline struct span table_cell(const struct table *table, enum column column) {
    size_t place = table->header.places[column];
    return place < table->cells.count ? table->cells.items[place] : (struct span){"", 0};
}

/* Leaves `value` alone unless it was read. An ambiguous number fails the import. */
enum number_status table_number(struct table *table, enum column column, struct number_style style, int64_t *value);

void table_skip_row(struct table *table, const char *cause);

/* For logs of intervals, whose clock starts again where captures were joined. Returns how far it has moved on. */
int64_t table_follow_clock(struct table *table, struct log_stream *stream, int64_t clock_ns);

/* Fails the import if that clock went back so often that the rows cannot be in the order of time. */
void table_check_order(struct table *table);
