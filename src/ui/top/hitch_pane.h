/* The main pane, with a tab each for the latest hitches, the worst causes, the latest trace lines and the marks. */
#pragma once

#include "ui/top/list.h"
#include "ui/top/live_state.h"

enum tab { TAB_HITCHES, TAB_CAUSES, TAB_LINES, TAB_MARKS, TABS };

/* A zeroed pane shows the latest hitches. */
struct hitch_pane {
    enum tab tab;
    struct list list;
    uint64_t seen; /* the count of all items at the last draw */

    /* The selected hitch or cause, which is frozen while its details are open. */
    struct recent_hitch chosen;
    bool has_chosen, is_open;
    int scroll, hidden_rows;
};

/* `stream` may be null. The first row is the heading. */
void hitch_pane_draw(struct hitch_pane *hitch_pane, const struct live_state *state, const struct report *report,
                     const struct stream_report *stream, struct rows rows, bool has_focus);
void hitch_pane_press(struct hitch_pane *hitch_pane, int key);

/* Pairs of a key and what it does, for the footer. A null ends them. */
const char *const *hitch_pane_keys(const struct hitch_pane *hitch_pane);

/* A rule across the screen, with titles in it. */
void draw_heading(const char *const *titles, int count, int current, bool has_focus, int row);

/* The stream's stall that is going on, or null. */
const struct stall *current_stall(const struct report *report, const struct stream_report *stream);
