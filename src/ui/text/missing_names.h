/* Says how to get the names and lines that a text went without, if it went without any. */
#pragma once

#include "model/catalog.h"
#include "ui/text/printer.h"

struct missing_names {
    const struct printer *printer;
    const struct location *offset, *lineless; /* the first of each that was printed, or null */
};

/* Returns a printer that writes to `printer`, and notes in `missing` what the stacks that it prints lack. */
struct printer watch_names(struct missing_names *missing, const struct printer *printer);

/* Prints a function's name, with any printer. */
void print_function(const struct printer *printer, enum style style, const struct location *location);

/* For a location that bears on the text, though print_function does not print it. */
void note_missing_name(struct missing_names *missing, const struct location *location);

/* One line for bare offsets, and one for lines that did not fit in memory. */
void print_names_advice(const struct missing_names *missing);
