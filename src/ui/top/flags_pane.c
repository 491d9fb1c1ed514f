#include "ui/top/flags_pane.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAME_COLUMNS = 32 };

static bool is_built_in(const struct jd_switch *item) {
    return item->kind == JD_KIND_TWEAK && !strncmp(item->name, "trace_", strlen("trace_"));
}

/* The program's own come first, and without any there is nothing for the built-in ones to shape. */
static int gather(const struct flags_pane *board, uint32_t places[JD_MAX_SWITCHES]) {
    int count = 0;
    struct jd_switch item;
    for (int round = 0; board->table && round < (count ? 2 : 1); round++)
        for (uint32_t place = 0; place < jd_switch_count(board->table) && count < JD_MAX_SWITCHES; place++)
            if (jd_table_read(board->table, place, &item) && is_built_in(&item) == round)
                places[count++] = place;
    return count;
}

int flags_pane_count(const struct flags_pane *board) {
    uint32_t places[JD_MAX_SWITCHES];
    return gather(board, places);
}

static void print_state(const struct printer *printer, const struct jd_switch *item) {
    if (item->kind == JD_KIND_TWEAK)
        print(printer, item->value ? STRONG : PLAIN, "%-11d", item->value);
    else if (item->mode & JD_MODE_PRINT)
        print(printer, WARNING, "%-11s", "printed");
    else
        print(printer, item->mode ? GOOD : FAINT, "%-11s", item->mode ? "recorded" : "off");
}

void flags_pane_draw(struct flags_pane *board, struct rows rows, bool has_focus) {
    uint32_t places[JD_MAX_SWITCHES] = {0};
    struct jd_switch item;
    list_fit(&board->list, gather(board, places), rows.count);
    int width = 0;
    for (int index = 0; index < board->list.count; index++)
        if (jd_table_read(board->table, places[index], &item))
            width = (int)clamp_ns((int64_t)strlen(item.name), width, MOST_NAME_COLUMNS);
    board->selected.name[0] = '\0';
    board->is_editing &= board->list.count > 0;
    struct sheet sheet;
    sheet_open(&sheet);
    for (int index = board->list.first; list_shows(&board->list, index); index++) {
        if (!jd_table_read(board->table, places[index], &item))
            continue;
        bool is_selected = index == board->list.selected;
        if (is_selected)
            board->selected = item;
        list_begin_row(&sheet, is_selected && has_focus);
        print(&sheet.printer, is_built_in(&item) ? PLAIN : CODE, "%-*s  ", width, item.name);
        if (is_selected && board->is_editing)
            print(&sheet.printer, STRONG, "%s▏%*s", board->typed, (int)max_ns(10 - (int)strlen(board->typed), 0), "");
        else
            print_state(&sheet.printer, &item);
        print(&sheet.printer, FAINT, " %s", item.description);
        end_line(&sheet.printer);
    }
    sheet_paint(&sheet, rows);
}

static void apply(const struct flags_pane *board, enum jd_action action, int64_t value) {
    struct jd_setting setting = {action, (int32_t)clamp_ns(value, INT32_MIN, INT32_MAX), ""};
    memcpy(setting.pattern, board->selected.name, sizeof setting.pattern);
    jd_table_apply(board->table, &setting);
}

static bool is_digit(int key) {
    return key >= '0' && key <= '9';
}

static void edit(struct flags_pane *board, int key) {
    size_t length = strlen(board->typed);
    if ((is_digit(key) || (key == '-' && !length)) && length < sizeof board->typed - 1) {
        board->typed[length] = (char)key;
        board->typed[length + 1] = '\0';
    } else if (key == ERASE_KEY && length) {
        board->typed[length - 1] = '\0';
    } else if (key == '\n' && length && is_digit(board->typed[length - 1])) {
        apply(board, JD_ACTION_SET, strtoll(board->typed, NULL, 10));
    }
    board->is_editing = key != '\n' && key != ESCAPE_KEY;
}

static void press_on_tweak(struct flags_pane *board, int key) {
    int64_t value = board->selected.value;
    if (key == '+' || key == '=' || key == '-') {
        apply(board, JD_ACTION_SET, key == '-' ? value - 1 : value + 1);
    } else if (key == '\n' || is_digit(key)) {
        board->typed[0] = '\0';
        edit(board, is_digit(key) ? key : OTHER_KEY);
    }
}

static void press_on_trace(const struct flags_pane *board, int key) {
    uint32_t mode = board->selected.mode;
    if (key == ' ' || key == '\n')
        apply(board, mode ? JD_ACTION_SET : JD_ACTION_RECORD, 0);
    else if (key == 'p')
        apply(board, mode & JD_MODE_PRINT ? JD_ACTION_RECORD : JD_ACTION_SET, 1);
}

void flags_pane_press(struct flags_pane *board, int key) {
    if (!board->table || !board->selected.name[0])
        board->is_editing = false;
    else if (board->is_editing)
        edit(board, key);
    else if (key_step(key, 1))
        list_move(&board->list, key);
    else if (board->selected.kind == JD_KIND_TWEAK)
        press_on_tweak(board, key);
    else
        press_on_trace(board, key);
}

const char *const *flags_pane_keys(const struct flags_pane *board) {
    static const char *const EDITING[] = {"Enter", "set", "Esc", "cancel", NULL};
    static const char *const TWEAK[] = {"Enter", "type a value", "+ -", "step", NULL};
    static const char *const TRACE[] = {"Space", "record or not", "p", "print or not", NULL};
    return board->is_editing ? EDITING : board->selected.kind == JD_KIND_TWEAK ? TWEAK : TRACE;
}
