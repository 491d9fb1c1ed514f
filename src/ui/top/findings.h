/* The pane of what was found: the latest hitches, the worst causes, or the latest trace lines. */
#pragma once

#include "ui/top/list.h"
#include "ui/top/watch.h"

enum tab { TAB_HITCHES, TAB_CAUSES, TAB_LINES, TABS };

/* A zeroed one shows the latest hitches. */
struct findings {
    enum tab tab;
    struct list list;
    uint64_t seen; /* how many items there had been when it was last drawn */

    /* The selected hitch or cause, which stays as it is while it is open. */
    struct watched_hitch chosen;
    bool has_chosen, is_open;
    int scroll, hidden_rows;
};

/* `stream` may be null. The first row is the heading. */
void findings_draw(struct findings *findings, const struct watch *watch, const struct report *report,
                   const struct stream_report *stream, struct rows rows, bool has_focus);
void findings_press(struct findings *findings, int key);

/* Pairs of a key and what it does, for the footer. A null ends them. */
const char *const *findings_keys(const struct findings *findings);

/* A rule across the screen, with titles in it. */
void draw_heading(const char *const *titles, int count, int current, bool has_focus, int row);

/* The stream's stall that is going on, or null. */
const struct stall *current_stall(const struct report *report, const struct stream_report *stream);
