/* The pane of traces and tweaks, which changes them in the running program. */
#pragma once

#include "top/list.h"
#include "trace/table.h"

/* A zeroed one has no table. */
struct switchboard {
    struct jd_switches *table; /* its owner may take it away between calls */
    struct list list;
    struct jd_switch selected; /* as last drawn; with no name if there was none */
    bool is_editing;
    char typed[12];
};

int switchboard_count(const struct switchboard *board);
void switchboard_draw(struct switchboard *board, struct rows rows, bool has_focus);
void switchboard_press(struct switchboard *board, int key);

/* Pairs of a key and what it does, for the footer. A null ends them. */
const char *const *switchboard_keys(const struct switchboard *board);
