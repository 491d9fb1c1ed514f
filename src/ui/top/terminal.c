#define NCURSES_WIDECHAR 1
#include "ui/top/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "base/utf8.h"

enum { ESCAPE_WAIT_MS = 50 };

static SCREEN *screen;
static bool is_unicode, is_coloured;

bool terminal_open(struct error *error) {
    const char *name = getenv("TERM");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(error, "top needs a terminal; over ssh, give ssh -t");
    setlocale(LC_CTYPE, "");
    is_unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
    /* The size comes from the terminal. An exported LINES or COLUMNS would outlast every resize. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    /* Over ssh, a new terminal's name is often unknown, and nearly all of them follow xterm. */
    if (name && *name && strcmp(name, "dumb") != 0 && !(screen = newterm(name, stdout, stdin)))
        screen = newterm("xterm", stdout, stdin);
    if (!screen)
        return fail(error, "top cannot draw on the terminal \"%s\" that TERM names", name ? name : "");
    cbreak();
    noecho();
    keypad(stdscr, true);
    nodelay(stdscr, true);
    leaveok(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_WAIT_MS);
    is_coloured = printer_for(stdout).sink == write_coloured && has_colors() && start_color() == OK;
    short background = is_coloured && use_default_colors() == OK ? -1 : COLOR_BLACK;
    for (short colour = COLOR_RED; is_coloured && colour <= COLOR_WHITE; colour++)
        init_pair(colour, colour, background);
    return true;
}

void terminal_close(void) {
    endwin();
    delscreen(screen);
    screen = NULL;
}

int terminal_read_key(int timeout_ms) {
    static const int KEYS[][2] = {{KEY_UP, UP_KEY},       {KEY_DOWN, DOWN_KEY},       {KEY_LEFT, LEFT_KEY},
                                  {KEY_RIGHT, RIGHT_KEY}, {KEY_PPAGE, PAGE_UP_KEY},   {KEY_NPAGE, PAGE_DOWN_KEY},
                                  {KEY_HOME, HOME_KEY},   {KEY_END, END_KEY},         {KEY_ENTER, '\n'},
                                  {'\r', '\n'},           {KEY_BACKSPACE, ERASE_KEY}, {0x7F, ERASE_KEY},
                                  {'\b', ERASE_KEY},      {KEY_BTAB, '\t'},           {ERR, NO_KEY}};
    int key = getch();
    if (key == ERR) {
        struct pollfd input = {STDIN_FILENO, POLLIN, 0};
        if (poll(&input, 1, timeout_ms) > 0 && input.revents & (POLLHUP | POLLERR | POLLNVAL))
            return HANG_UP_KEY;
        key = getch();
    }
    if (key == ('L' & 0x1F))
        clearok(curscr, true);
    for (size_t index = 0; index < COUNT_OF(KEYS); index++)
        if (KEYS[index][0] == key)
            return KEYS[index][1];
    return key > 0 && key < 0x80 ? key : OTHER_KEY;
}

int terminal_width(void) {
    return getmaxx(stdscr);
}

int terminal_height(void) {
    return getmaxy(stdscr);
}

void terminal_begin(void) {
    erase();
}

void terminal_end(void) {
    refresh();
}

static void add_span(void *context, enum style style, const char *text) {
    struct text_block *block = context;
    while (*text) {
        uint32_t character;
        text += utf8_decode(text, &character);
        ARRAY_PUSH(block->characters, (struct styled_character){character, style, block->is_highlighting});
        block->is_highlighting &= character != '\n';
    }
}

void text_block_open(struct text_block *block) {
    *block = (struct text_block){.printer = {block, add_span}};
}

/* ---- Painting ---- */

struct cursor {
    const struct text_block *block;
    struct rows rows;
    int row, column; /* the row counts from the block's first */
    const struct styled_character *current;
    int highlight_end; /* the row after the highlighted line */
};

static wchar_t printable(uint32_t character) {
    static const wchar_t DRAWN[] = L"▁▂▃▄▅▆▇█▲─┈┤│●■·…×›▏↑↓←→";
    static const char PLAIN_ONES[] = "__..oo##^--||*#-~x>_^v<>";
    if (character < 0x80 || (is_unicode && wcwidth((wchar_t)character) >= 0))
        return (wchar_t)character;
    const wchar_t *drawn = wcschr(DRAWN, (wchar_t)character);
    return drawn ? (wchar_t)PLAIN_ONES[drawn - DRAWN] : L'?';
}

static void put(const struct cursor *cursor, int column, wchar_t character) {
    static const attr_t ATTRIBUTES[STYLE_COUNT] = {[STRONG] = A_BOLD, [FAINT] = A_DIM, [CODE] = A_BOLD, [BAD] = A_BOLD};
    static const short COLOURS[STYLE_COUNT] = {
        [THREAD] = COLOR_CYAN, [GOOD] = COLOR_GREEN, [BAD] = COLOR_RED, [WARNING] = COLOR_YELLOW};
    int row = cursor->row - cursor->block->skipped;
    if (row < 0 || row >= cursor->rows.count)
        return;
    enum style style = cursor->current->style;
    if (cursor->current->is_highlighted)
        attr_set(A_REVERSE | (ATTRIBUTES[style] & A_BOLD), 0, NULL);
    else
        attr_set(ATTRIBUTES[style], is_coloured ? COLOURS[style] : 0, NULL);
    mvaddnwstr(cursor->rows.top + row, column, &character, 1);
}

static void next_row(struct cursor *cursor, int column) {
    bool is_highlighted = cursor->current->is_highlighted;
    for (; is_highlighted && cursor->column < terminal_width(); cursor->column++)
        put(cursor, cursor->column, L' ');
    cursor->row++;
    cursor->highlight_end = is_highlighted ? cursor->row : cursor->highlight_end;
    for (cursor->column = 0; cursor->column < column; cursor->column++)
        put(cursor, cursor->column, L' ');
}

/* Whether the word after the current space should start a new row. A very long word is broken instead. */
static bool next_word_overflows(const struct cursor *cursor) {
    const struct styled_character *end = cursor->block->characters.items + cursor->block->characters.count;
    int length = 0;
    for (const struct styled_character *next = cursor->current + 1; next < end && next->code > ' '; next++)
        length++;
    return length < terminal_width() / 2 && cursor->column + 1 + length > terminal_width();
}

static void paint_character(struct cursor *cursor) {
    uint32_t character = cursor->current->code;
    int width = terminal_width();
    wchar_t shown = printable(character);
    int cells = is_unicode ? wcwidth(shown) : 1;
    int indent = cursor->block->indent;
    bool wraps = indent && width > 2 * indent;
    if (wraps && character == ' ' && next_word_overflows(cursor)) {
        next_row(cursor, indent);
        return;
    }
    if (wraps && cursor->column + cells > width)
        next_row(cursor, indent);
    if (cursor->column + cells <= width && (cells || (cursor->column && cursor->column < width)))
        put(cursor, cursor->column, shown);
    else if (cells && cursor->column <= width && character != L'─')
        put(cursor, width - 1, printable(L'…'));
    cursor->column += cells;
}

static struct cursor paint(const struct text_block *block, struct rows rows) {
    struct cursor cursor = {block, .rows = rows};
    ARRAY_EACH (character, block->characters) {
        cursor.current = character;
        if (character->code == '\n')
            next_row(&cursor, 0);
        else
            paint_character(&cursor);
    }
    return cursor;
}

int text_block_paint(struct text_block *block, struct rows rows) {
    int hidden = block->indent ? paint(block, (struct rows){0, 0}).highlight_end - rows.count : 0;
    block->skipped = hidden > block->skipped ? hidden : block->skipped;
    int count = paint(block, rows).row;
    ARRAY_FREE(block->characters);
    return count;
}
