/* One process's windows: which stream draws on each, and the pictures that await their fates. */
#pragma once

#include <math.h>

#include "recorder/sources/shared/peer_state.h"
#include "recorder/sources/shared/process.h"

struct area {
    int32_t x, y, width, height;
};

struct pending_picture {
    uint32_t serial;
    int64_t fate_ns; /* 0 until it is known */
    struct picture_entry entry;
};

struct window {
    enum display_api api;
    uint64_t id;
    int64_t active_ns; /* when the program last spoke of it */

    /* Its stream. */
    bool is_linked;
    enum jd_source source;
    uint64_t key;
    uint32_t connection; /* as in jd_record_window */
    uint32_t stream;     /* 0 until that has presented */
    int64_t present_ns, earlier_present_ns;
    uint32_t presents_since_picture;
    bool ends_rest;        /* the last present did */
    bool hands_over_later; /* its pictures come after their presents */

    /* Its display. */
    double refresh_hz, latest_hz; /* a new rate counts once two pictures in a row have had it */
    bool may_vary;
    struct display_entry written;

    /* Its pictures. */
    ARRAY(struct pending_picture) pending;
    bool has_lost_picture;
    int64_t answered_ns;
    int64_t server_ns[OUTSIDER_KINDS]; /* what its display server did while the next picture was overdue */

    /* For x11.c alone. */
    bool is_surveyed, is_selected;
    struct area area;
};

/* A zeroed one is empty. */
struct windows {
    ARRAY(struct window) all;
};

/* Null if there is none. */
struct window *windows_find(struct windows *windows, enum display_api api, uint64_t id);

void windows_take(struct windows *windows, const struct screen_news *news);

/* `flags` are of enum picture_flag. Returns false if no picture awaits its fate under that number. */
bool window_set_fate(struct window *window, uint32_t serial, uint8_t flags, int64_t time_ns);

/* No fate will come for the pictures so far. */
void window_forget_pending(struct window *window);

/* Since when the display has owed an answer, or 0. */
int64_t window_awaited_since_ns(const struct window *window);

/* Writes the display if it has changed, and then the pictures whose turn it is. `server` may be null. */
void window_write(struct window *window, struct sink *sink, const char *server, uint32_t server_pid, bool last);

/* Forgets the windows that have long been silent. */
void windows_expire(struct windows *windows, int64_t now_ns);
void windows_free(struct windows *windows);

static inline bool is_same_rate(double a_hz, double b_hz) {
    return fabs(a_hz - b_hz) <= a_hz / 2000;
}
