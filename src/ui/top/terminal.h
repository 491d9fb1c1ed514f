/* The terminal, through ncurses. The rest of top prints into text blocks, which this file wraps and paints. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "ui/text/printer.h"

/* Other keys are given as their ASCII codes. */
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

/* Call these around each redraw. Only the cells that changed are sent to the terminal. */
void terminal_begin(void);
void terminal_end(void);

struct styled_character {
    uint32_t code;
    enum style style;
    bool is_highlighted;
};

struct text_block {
    struct printer printer;
    ARRAY(struct styled_character) characters;
    bool is_highlighting; /* set it to show the rest of the current line as a bar across the screen */
    int indent;           /* of the wrapped part of a long line; with 0, long lines are cut off */
    int skipped;          /* rows scrolled off the top; painting raises it to keep a highlighted line in view */
};

/* The block must stay at this address until it is painted. */
void text_block_open(struct text_block *block);

/* Paints as much as fits, and frees the block. Returns how many rows the whole text needs. */
int text_block_paint(struct text_block *block, struct rows rows);
