#include "ui/top/flags_pane.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAME_COLUMNS = 32 };

static bool is_built_in(const struct jd_switch *item) {
    return item->kind == JD_KIND_TWEAK && !strncmp(item->name, "trace_", strlen("trace_"));
}

/* Lists the program's own flags, and then the built-in trace_ tweaks, which are of no use unless it has some. */
static int list_flags(const struct flags_pane *pane, uint32_t slots[JD_MAX_SWITCHES]) {
    int count = 0;
    struct jd_switch item;
    for (int round = 0; pane->table && round < (count ? 2 : 1); round++)
        for (uint32_t slot = 0; slot < jd_switch_count(pane->table) && count < JD_MAX_SWITCHES; slot++)
            if (jd_table_read(pane->table, slot, &item) && is_built_in(&item) == round)
                slots[count++] = slot;
    return count;
}

int flags_pane_count(const struct flags_pane *pane) {
    uint32_t slots[JD_MAX_SWITCHES];
    return list_flags(pane, slots);
}

static void print_state(const struct printer *printer, const struct jd_switch *item) {
    if (item->kind == JD_KIND_TWEAK)
        print(printer, item->value ? STRONG : PLAIN, "%-11d", item->value);
    else if (item->mode & JD_MODE_PRINT)
        print(printer, WARNING, "%-11s", "printed");
    else
        print(printer, item->mode ? GOOD : FAINT, "%-11s", item->mode ? "recorded" : "off");
}

void flags_pane_draw(struct flags_pane *pane, struct rows rows, bool has_focus) {
    uint32_t slots[JD_MAX_SWITCHES] = {0};
    struct jd_switch item;
    list_fit(&pane->list, list_flags(pane, slots), rows.count);
    int width = 0;
    for (int index = 0; index < pane->list.count; index++)
        if (jd_table_read(pane->table, slots[index], &item))
            width = (int)clamp_ns((int64_t)strlen(item.name), width, MOST_NAME_COLUMNS);
    pane->selected.name[0] = '\0';
    pane->is_editing &= pane->list.count > 0;
    struct text_block block;
    text_block_open(&block);
    for (int index = pane->list.first; list_shows(&pane->list, index); index++) {
        if (!jd_table_read(pane->table, slots[index], &item))
            continue;
        bool is_selected = index == pane->list.selected;
        if (is_selected)
            pane->selected = item;
        list_begin_row(&block, is_selected && has_focus);
        print(&block.printer, is_built_in(&item) ? PLAIN : CODE, "%-*s  ", width, item.name);
        if (is_selected && pane->is_editing)
            print(&block.printer, STRONG, "%s▏%*s", pane->typed, (int)max_ns(10 - (int)strlen(pane->typed), 0), "");
        else
            print_state(&block.printer, &item);
        print(&block.printer, FAINT, " %s", item.description);
        end_line(&block.printer);
    }
    text_block_paint(&block, rows);
}

static void apply(const struct flags_pane *pane, enum jd_action action, int64_t value) {
    struct jd_setting setting = {action, (int32_t)clamp_ns(value, INT32_MIN, INT32_MAX), ""};
    memcpy(setting.pattern, pane->selected.name, sizeof setting.pattern);
    jd_table_apply(pane->table, &setting);
}

static bool is_digit(int key) {
    return key >= '0' && key <= '9';
}

static void edit(struct flags_pane *pane, int key) {
    size_t length = strlen(pane->typed);
    if ((is_digit(key) || (key == '-' && !length)) && length < sizeof pane->typed - 1) {
        pane->typed[length] = (char)key;
        pane->typed[length + 1] = '\0';
    } else if (key == ERASE_KEY && length) {
        pane->typed[length - 1] = '\0';
    } else if (key == '\n' && length && is_digit(pane->typed[length - 1])) {
        apply(pane, JD_ACTION_SET, strtoll(pane->typed, NULL, 10));
    }
    pane->is_editing = key != '\n' && key != ESCAPE_KEY;
}

static void press_on_tweak(struct flags_pane *pane, int key) {
    int64_t value = pane->selected.value;
    if (key == '+' || key == '=' || key == '-') {
        apply(pane, JD_ACTION_SET, key == '-' ? value - 1 : value + 1);
    } else if (key == '\n' || is_digit(key)) {
        pane->typed[0] = '\0';
        edit(pane, is_digit(key) ? key : OTHER_KEY);
    }
}

static void press_on_trace(const struct flags_pane *pane, int key) {
    uint32_t mode = pane->selected.mode;
    if (key == ' ' || key == '\n')
        apply(pane, mode ? JD_ACTION_SET : JD_ACTION_RECORD, 0);
    else if (key == 'p')
        apply(pane, mode & JD_MODE_PRINT ? JD_ACTION_RECORD : JD_ACTION_SET, 1);
}

void flags_pane_press(struct flags_pane *pane, int key) {
    if (!pane->table || !pane->selected.name[0])
        pane->is_editing = false;
    else if (pane->is_editing)
        edit(pane, key);
    else if (key_step(key, 1))
        list_move(&pane->list, key);
    else if (pane->selected.kind == JD_KIND_TWEAK)
        press_on_tweak(pane, key);
    else
        press_on_trace(pane, key);
}

const char *const *flags_pane_keys(const struct flags_pane *pane) {
    static const char *const EDITING[] = {"Enter", "set", "Esc", "cancel", NULL};
    static const char *const TWEAK[] = {"Enter", "type a value", "+ -", "step", NULL};
    static const char *const TRACE[] = {"Space", "record or not", "p", "print or not", NULL};
    return pane->is_editing ? EDITING : pane->selected.kind == JD_KIND_TWEAK ? TWEAK : TRACE;
}
