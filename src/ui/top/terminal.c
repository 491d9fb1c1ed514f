#define NCURSES_WIDECHAR 1
#include "ui/top/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/utf8.h"

#define HIGHLIGHT "\x1b[7m"

enum { ESCAPE_WAIT_MS = 50 };

static SCREEN *screen;
static bool is_unicode, is_coloured;

bool terminal_open(struct error *error) {
    const char *name = getenv("TERM");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return fail(error, "top needs a terminal; over ssh, give ssh -t");
    setlocale(LC_CTYPE, "");
    is_unicode = !strcmp(nl_langinfo(CODESET), "UTF-8");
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
    is_coloured = printer_for(stdout).coloured && has_colors() && start_color() == OK;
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

void sheet_open(struct sheet *sheet) {
    *sheet = (struct sheet){.printer.coloured = true};
    sheet->printer.out = open_memstream(&sheet->text, &sheet->size);
    if (!sheet->printer.out)
        out_of_memory();
}

void sheet_highlight(const struct sheet *sheet) {
    fputs(HIGHLIGHT, sheet->printer.out);
}

/* ---- Painting ---- */

struct brush {
    const struct sheet *sheet;
    struct rows rows;
    int row, column; /* the row counts from the sheet's first */
    attr_t attributes;
    short colour;
    bool is_highlighted;
    int highlight_end; /* the row after it */
};

static wchar_t showable(uint32_t character) {
    static const wchar_t DRAWN[] = L"▁▂▃▄▅▆▇█▲─┈┤│●■·…×›▏↑↓←→";
    static const char PLAIN_ONES[] = "__..oo##^--||*#-~x>_^v<>";
    if (character < 0x80 || (is_unicode && wcwidth((wchar_t)character) >= 0))
        return (wchar_t)character;
    const wchar_t *drawn = wcschr(DRAWN, (wchar_t)character);
    return drawn ? (wchar_t)PLAIN_ONES[drawn - DRAWN] : L'?';
}

static void put(const struct brush *brush, int column, wchar_t character) {
    int row = brush->row - brush->sheet->skipped;
    if (row < 0 || row >= brush->rows.count)
        return;
    if (brush->is_highlighted)
        attr_set(A_REVERSE | (brush->attributes & A_BOLD), 0, NULL);
    else
        attr_set(brush->attributes, brush->colour, NULL);
    mvaddnwstr(brush->rows.top + row, column, &character, 1);
}

/* Only the printer's own sequences come here, as it spells out any in a name. */
static const char *take_style(struct brush *brush, const char *text) {
    char *end = (char *)text + 1;
    while (*end == '[' || *end == ';') {
        long code = strtol(end + 1, &end, 10);
        brush->attributes = code == 0 ? A_NORMAL : brush->attributes | (code == 1 ? A_BOLD : code == 2 ? A_DIM : 0);
        if (code == 0 || (code > 30 && is_coloured))
            brush->colour = (short)(code % 10);
        brush->is_highlighted |= code == 7;
    }
    return end + (*end != '\0');
}

static void next_row(struct brush *brush, int column) {
    for (; brush->is_highlighted && brush->column < terminal_width(); brush->column++)
        put(brush, brush->column, L' ');
    brush->row++;
    brush->highlight_end = brush->is_highlighted ? brush->row : brush->highlight_end;
    for (brush->column = 0; brush->column < column; brush->column++)
        put(brush, brush->column, L' ');
}

/* In bytes, which is near enough to choose where a line breaks. */
static int word_length(const char *text) {
    int length = 0;
    for (; *text && *text != ' ' && *text != '\n'; text++) {
        if (*text == '\x1b')
            text += strcspn(text, "m");
        else
            length++;
    }
    return length;
}

static void paint_character(struct brush *brush, uint32_t character, const char *rest) {
    int width = terminal_width();
    wchar_t shown = showable(character);
    int cells = is_unicode ? wcwidth(shown) : 1;
    int indent = brush->sheet->indent;
    bool wraps = indent && width > 2 * indent;
    if (wraps && character == ' ' && word_length(rest) < width / 2 && brush->column + 1 + word_length(rest) > width) {
        next_row(brush, indent);
        return;
    }
    if (wraps && brush->column + cells > width)
        next_row(brush, indent);
    if (brush->column + cells <= width && (cells || (brush->column && brush->column < width)))
        put(brush, brush->column, shown);
    else if (cells && brush->column <= width && character != L'─')
        put(brush, width - 1, showable(L'…'));
    brush->column += cells;
}

static struct brush paint(const struct sheet *sheet, struct rows rows) {
    struct brush brush = {sheet, .rows = rows};
    for (const char *text = sheet->text; *text;) {
        if (*text == '\x1b') {
            text = take_style(&brush, text);
        } else if (*text == '\n') {
            next_row(&brush, 0);
            brush.is_highlighted = false;
            text++;
        } else {
            uint32_t character = '?';
            size_t length = utf8_decode(text, &character);
            text += length + !length;
            paint_character(&brush, character, text);
        }
    }
    return brush;
}

int sheet_paint(struct sheet *sheet, struct rows rows) {
    if (fclose(sheet->printer.out))
        out_of_memory();
    int hidden = sheet->indent ? paint(sheet, (struct rows){0, 0}).highlight_end - rows.count : 0;
    sheet->skipped = hidden > sheet->skipped ? hidden : sheet->skipped;
    int count = paint(sheet, rows).row;
    free(sheet->text);
    return count;
}
