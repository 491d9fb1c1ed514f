/* What the screen showed of one stream, from the fates of its pictures, in bounded memory. docs/screen.md states the
 * rules. */
#pragma once

#include "analysis/frames/distribution.h"
#include "model/outsider.h"
#include "model/picture.h"

enum screen_measure { SCREEN_ON_SCREEN, SCREEN_LATENCY, SCREEN_ANIMATION_ERROR, SCREEN_MEASURES };

/* As in JSON. */
extern const char *const SCREEN_MEASURE_NAMES[SCREEN_MEASURES];

/* A time in which the screen stood still although a newer picture had been handed over. */
struct holdup {
    int64_t start_ns, end_ns; /* when the picture before it appeared, and when the next did */
    int64_t lost_ns;          /* how much sooner the next would usually have appeared */
    enum outsider_kind server_state;
};

/* A picture with its fate. */
struct picture {
    int64_t presented_ns, fate_ns;
    bool is_shown;
    int64_t previous_stay_ns; /* of the picture that it replaced; 0 if that does not count */
    struct holdup holdup;     /* its `lost_ns` is 0 if there was none */
};

struct holdup_sum {
    uint64_t count;
    int64_t lost_ns;
    struct holdup worst;
};

struct display_rate {
    int64_t from_ns;
    double hz;
};

enum { SCREEN_RECENT = 16, SCREEN_MAX_RATES = 64, SCREEN_MAX_HOLDUPS = 1024 };

/* A zeroed one knows nothing. */
struct screen {
    struct display_entry display;     /* the latest */
    ARRAY(struct display_rate) rates; /* the latest changes, in order */

    uint64_t shown, discarded;
    uint64_t repeated;  /* refreshes that brought no new picture */
    uint64_t refreshes; /* those that were counted, new or repeated; 0 if the rate was never known */
    uint64_t uneven;    /* pictures that stayed half a refresh more or less than the one before */
    uint64_t synced;
    uint64_t queued; /* handed over before the picture before them had appeared */
    int64_t hidden_ns;
    struct distribution distributions[SCREEN_MEASURES];
    struct holdup_sum held, held_by_state[OUTSIDER_KINDS];
    uint64_t held_by_gpu, held_though_ready; /* of the holdups, as far as a log says */
    ARRAY(struct holdup) holdups;            /* the first ones */

    /* For screen.c alone. */
    struct last_shown {
        int64_t shown_ns, began_ns, stayed_ns; /* the last two are 0 if not known */
        bool is_known;
    } last;
    struct since_shown {
        uint64_t discarded;
        int64_t first_presented_ns;
        int64_t answered_ns, longest_silence_ns; /* of the display server */
        bool has_rest;
    } since;
    double spare_refreshes;
    int64_t waits_ns[SCREEN_RECENT];
    uint64_t wait_count;
};

void screen_set_display(struct screen *screen, const struct display_entry *display, int64_t time_ns);

struct picture screen_add_picture(struct screen *screen, const struct picture_entry *picture, int64_t time_ns);

/* No more pictures come. */
void screen_finish(struct screen *screen);
void screen_free(struct screen *screen);

/* The display's rate at that time, or else the first that was known. 0 if none was. */
double screen_rate_at(const struct screen *screen, int64_t time_ns);

static inline bool screen_has_fates(const struct screen *screen) {
    return screen->shown || screen->discarded || screen->hidden_ns;
}

static inline bool screen_is_known(const struct screen *screen) {
    return screen_has_fates(screen) || screen->display.refresh_hz > 0;
}
