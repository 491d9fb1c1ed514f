/* The terminal, through ncurses. All else prints to a sheet as it would to a file, in UTF-8 and the printer's styles.
 */
#pragma once

#include "base/error.h"
#include "ui/text/printer.h"

/* Beside ASCII's own. */
enum key {
    NO_KEY = 0,
    ESCAPE_KEY = 0x1B,
    UP_KEY = 0x100,
    DOWN_KEY,
    LEFT_KEY,
    RIGHT_KEY,
    PAGE_UP_KEY,
    PAGE_DOWN_KEY,
    HOME_KEY,
    END_KEY,
    ERASE_KEY,
    OTHER_KEY, /* a change of size too */
    HANG_UP_KEY,
};

bool terminal_open(struct error *error);
void terminal_close(void);

int terminal_read_key(int timeout_ms);

struct rows {
    int top, count;
};

int terminal_width(void);
int terminal_height(void);

/* Blanks the next picture, and then sends what differs from the last. */
void terminal_begin(void);
void terminal_end(void);

struct sheet {
    struct printer printer;
    char *text;
    size_t size;
    int indent;  /* of the rest of a long line; with 0, that is cut off */
    int skipped; /* rows that are scrolled off the top; more are, to keep a highlight in sight */
};

void sheet_open(struct sheet *sheet);

/* Shows the rest of the line as a bar across the screen. */
void sheet_highlight(const struct sheet *sheet);

/* Paints as much as fits, and closes the sheet. Returns how many rows all of it would take. */
int sheet_paint(struct sheet *sheet, struct rows rows);
