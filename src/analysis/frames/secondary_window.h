/* Recognises a secondary window that is drawn on demand, such as a console or a score table beside a game. The recorder
 * and the analysis both apply this rule before their judges, so that their totals agree. */
#pragma once

#include "analysis/frames/totals.h"
#include "base/array.h"
#include "model/entry.h"

enum { WINDOW_RECENT_PRESENTS = 3 };

/* A zeroed one has no presents yet, and is in no list. */
struct window_history {
    bool is_listed;
    uint32_t process;
    uint64_t presents;                         /* the number of its last present */
    int64_t recent_ns[WINDOW_RECENT_PRESENTS]; /* the times of its last presents, newest first */
    uint32_t thread;                           /* that made the last */
    int32_t on_demand_score;                   /* above 0 while the window counts as drawn on demand */
};

/* The open windows that may be main or secondary. It does not own them. */
struct window_list {
    ARRAY(struct window_history *) open;
};

/* Lists a stream's window, unless it is listed already or the rule does not apply to its source. */
void window_list_add(struct window_list *list, struct window_history *window, const struct stream_entry *stream);
void window_list_remove(struct window_list *list, struct window_history *window);

/* For a window whose earlier presents are known only by their totals. */
void secondary_window_resume(struct window_history *window, const struct totals *earlier);

/* Whether the window has had nothing to draw from its last present until `time_ns`. */
bool secondary_window_is_idle(const struct window_list *list, const struct window_history *window, int64_t time_ns);

/* Takes every present of every stream. Returns whether the window was idle in the interval that the present ends. */
bool secondary_window_take_present(const struct window_list *list, struct window_history *window, uint64_t number,
                                   const struct present *present);
