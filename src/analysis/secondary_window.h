/* Recognises a secondary window that is drawn on demand, such as a console or a score table beside a game. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stream;

enum { WINDOW_RECENT_PRESENTS = 3 };

/* A zeroed one has no presents yet. */
struct window_history {
    int64_t recent_ns[WINDOW_RECENT_PRESENTS]; /* the times of its last presents, newest first */
    uint32_t thread;                           /* that made the last */
    int32_t on_demand_score;                   /* above 0 while the window counts as drawn on demand */
};

/* Whether the window has had nothing to draw from its last present until `time_ns`. */
bool secondary_window_is_idle(const struct stream *stream, int64_t time_ns);

/* Takes every present of every stream. Returns whether the window was idle in the interval that the present ends. */
bool secondary_window_take_present(struct stream *stream, uint32_t thread, int64_t time_ns);
