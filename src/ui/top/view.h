/* The whole screen of judder top, and its keys. */
#pragma once

#include "ui/top/findings.h"
#include "ui/top/flags_pane.h"

struct view {
    /* Kept up by the caller */
    const char *path;
    bool has_caught_up;
    int64_t silent_ns; /* since the file last grew */

    int zoom;
    uint32_t stream; /* the one that the user chose, or 0 */
    bool is_on_switches;
    struct findings findings;
    struct flags_pane flags_pane;
};

/* The stream on show. Null before there is any. */
const struct stream_report *view_stream(const struct view *view, const struct report *report);

void view_draw(struct view *view, struct watch *watch);

/* Returns false to quit. A draw must come between two keys. */
bool view_press(struct view *view, struct watch *watch, int key);
