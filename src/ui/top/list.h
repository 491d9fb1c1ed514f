/* A selection in a list that scrolls. */
#pragma once

#include "base/units.h"
#include "ui/top/terminal.h"

/* A zeroed list is at the top. */
struct list {
    int selected, first;
    int count, height; /* as last drawn */
};

/* Brings the selection within `count` items, and into sight. */
static inline void list_fit(struct list *list, int count, int height) {
    list->count = count;
    list->height = height;
    list->selected = (int)max_ns(min_ns(list->selected, count - 1), 0);
    list->first = (int)clamp_ns(min_ns(list->first, count - height), list->selected - height + 1, list->selected);
    list->first = (int)max_ns(list->first, 0);
}

static inline bool list_shows(const struct list *list, int index) {
    return index < list->count && index < list->first + list->height;
}

/* How far a key moves in a list of which `height` rows show; 0 for any other key. */
static inline int key_step(int key, int height) {
    enum { FAR = 1 << 20 };
    int page = height > 1 ? height - 1 : 1;
    return key == UP_KEY || key == 'k'     ? -1
           : key == DOWN_KEY || key == 'j' ? 1
           : key == PAGE_UP_KEY            ? -page
           : key == PAGE_DOWN_KEY          ? page
           : key == HOME_KEY               ? -FAR
           : key == END_KEY                ? FAR
                                           : 0;
}

static inline void list_move(struct list *list, int key) {
    list->selected += key_step(key, list->height);
    list_fit(list, list->count, list->height);
}

/* Starts a row with the mark of the selection, which shows without colours too. */
static inline void list_begin_row(struct text_block *block, bool is_selected) {
    block->is_highlighting = is_selected;
    print(&block->printer, PLAIN, "%s", is_selected ? "›" : " ");
}
