/* The pane of traces and tweaks, which changes them in the running program. */
#pragma once

#include "ui/top/list.h"
#include "wire/trace/table.h"

/* A zeroed pane has no table. */
struct flags_pane {
    struct jd_switches *table; /* its owner may take it away between calls */
    struct list list;
    struct jd_switch selected; /* as last drawn; with no name if there was none */
    bool is_editing;
    char typed[12];
};

int flags_pane_count(const struct flags_pane *pane);
void flags_pane_draw(struct flags_pane *pane, struct rows rows, bool has_focus);
void flags_pane_press(struct flags_pane *pane, int key);

/* Pairs of a key and what it does, for the footer. A null ends them. */
const char *const *flags_pane_keys(const struct flags_pane *pane);
