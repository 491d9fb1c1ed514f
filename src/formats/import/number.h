/* Numbers as programs and spreadsheets in any country write them, read exactly and with no regard to the locale. */
#pragma once

#include "formats/import/cells.h"

enum number_status {
    NUMBER_READ,
    NUMBER_ABSENT,    /* empty, or "NA" or the like */
    NUMBER_BAD,       /* not a number, negative, or beyond TIME_MAX */
    NUMBER_AMBIGUOUS, /* 1,234 among numbers with decimal points, or 1.234 among those with commas */
};

struct number_style {
    int decimals;      /* the result is the number times ten to this power, rounded */
    bool may_be_whole; /* its column is often of large whole numbers, so a mark that may group thousands does */
};

/* `decimal_mark` is the file's: 0 until a number has shown it. */
enum number_status parse_number(struct span cell, struct number_style style, char *decimal_mark, int64_t *value);
