/* The whole screen of judder top, and its keys. */
#pragma once

#include "base/error.h"
#include "ui/top/flags_pane.h"
#include "ui/top/hitch_pane.h"

struct view {
    /* Set by the caller */
    const char *path;
    bool has_caught_up;
    int64_t silent_ns; /* since the file last grew */
    bool (*send_mark)(const char *path, struct error *error);

    int zoom;
    uint32_t stream; /* the id of the stream that the user chose, or 0 */
    bool flags_have_focus;
    struct error mark_failure; /* empty unless the last key was a mark that could not be sent */
    struct hitch_pane hitch_pane;
    struct flags_pane flags_pane;
};

/* The stream on show. Null before there is any. */
const struct stream_report *view_stream(const struct view *view, const struct report *report);

void view_draw(struct view *view, struct live_state *state);

/* Returns false to quit. A draw must come between two keys. */
bool view_press(struct view *view, struct live_state *state, int key);
