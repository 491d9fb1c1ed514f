/* Goal: tell a screen that stood still because the program was late from one that was held up after the present, and
 * both from a window that nobody could see.
 *
 * Method: each shown picture closes a wait, which began when the first picture after the last shown one was handed
 * over. A late program has a usual wait, and a holdup has a long one.
 *
 *     handed over   a   b   c   d   e   f                 c and d are discarded
 *     shown           a   b               e   f
 *     the wait              [-------------]
 *
 * A hidden window looks the same, but its display server keeps answering, or is idle. */
#include "analysis/frames/screen.h"

#include <math.h>

#include "analysis/frames/verdict.h"

const char *const SCREEN_MEASURE_NAMES[SCREEN_MEASURES] = {"on_screen", "latency", "animation_error"};

/* Nobody hides a window for less. */
static const int64_t SHORTEST_HIDING_NS = 250 * MILLISECOND;
/* A server that is busy for this long is more likely drawing other windows. */
static const int64_t LONGEST_BUSY_NS = SECOND;
/* A picture that just misses a refresh waits for one more. That is a matter of phase, and no holdup. */
static const double LEAST_HOLDUP_REFRESHES = 1.25;
static const double LEAST_DISPLAY_HZ = 1, MOST_DISPLAY_HZ = 10000;

enum { LEAST_WAITS = 4 };

void screen_set_display(struct screen *screen, const struct display_entry *display, int64_t time_ns) {
    double hz =
        display->refresh_hz >= LEAST_DISPLAY_HZ && display->refresh_hz <= MOST_DISPLAY_HZ ? display->refresh_hz : 0;
    screen->display = *display;
    screen->display.refresh_hz = hz;
    if (screen->rates.count ? ARRAY_LAST(screen->rates).hz == hz : hz == 0)
        return;
    if (screen->rates.count == SCREEN_MAX_RATES) {
        ARRAY_REMOVE(screen->rates, 0, 1);
        screen->rates.items[0].hz = 0; /* which then stands for all that was forgotten */
    }
    ARRAY_PUSH(screen->rates, (struct display_rate){time_ns, hz});
}

double screen_rate_at(const struct screen *screen, int64_t time_ns) {
    size_t count = screen->rates.count;
    while (count > 1 && screen->rates.items[count - 1].from_ns > time_ns)
        count--;
    return count ? screen->rates.items[count - 1].hz : 0;
}

static int by_length(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The upper quartile, since the wait varies by a whole refresh in a program that does not follow the display. */
static int64_t usual_wait_ns(const struct screen *screen) {
    int64_t sorted[SCREEN_RECENT];
    size_t count = screen->wait_count < SCREEN_RECENT ? (size_t)screen->wait_count : SCREEN_RECENT;
    memcpy(sorted, screen->waits_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, by_length);
    return sorted[(count - 1) * 3 / 4];
}

static void note_answer(struct since_shown *since, int64_t time_ns) {
    since->longest_silence_ns = max_ns(since->longest_silence_ns, time_ns - since->answered_ns);
    since->answered_ns = max_ns(since->answered_ns, time_ns);
}

static bool was_hidden(const struct since_shown *since, int64_t wait_ns, enum outsider_kind server_state) {
    if (wait_ns < SHORTEST_HIDING_NS)
        return false;
    if (since->longest_silence_ns < wait_ns / 2)
        return true;
    if (server_state == OUTSIDER_STOPPED_PEER || server_state == OUTSIDER_PEER_ON_DISK)
        return false;
    /* A server that works discards a picture as soon as the next one comes. */
    if (since->discarded > 2)
        return wait_ns >= GAP_NS;
    return wait_ns >= LONGEST_BUSY_NS || (server_state != OUTSIDER_BUSY_PEER && server_state != OUTSIDER_STARVED_PEER);
}

static void add_to_sum(struct holdup_sum *sum, const struct holdup *holdup) {
    sum->count++;
    sum->lost_ns = min_ns(sum->lost_ns + holdup->lost_ns, TIME_MAX);
    if (holdup->lost_ns > sum->worst.lost_ns)
        sum->worst = *holdup;
}

/* With no known rate, the usual time on screen stands in for a refresh. */
static double refresh_ns(const struct screen *screen) {
    return screen->display.refresh_hz > 0 ? SECOND / screen->display.refresh_hz
                                          : distribution_percentile_ns(&screen->distributions[SCREEN_ON_SCREEN], 50);
}

/* A queue passes one holdup on to the next few pictures' waits, but only the first leaves the screen standing. */
static bool find_holdup(struct screen *screen, struct holdup *holdup, int64_t wait_ns) {
    int64_t stayed_ns = holdup->end_ns - holdup->start_ns;
    if (screen->wait_count < LEAST_WAITS)
        return false;
    int64_t excess_ns = wait_ns - usual_wait_ns(screen);
    double period_ns = excess_ns > MILLISECOND ? refresh_ns(screen) : 0;
    holdup->lost_ns = min_ns(excess_ns, stayed_ns - (int64_t)period_ns);
    if (period_ns <= 0 || (double)holdup->lost_ns < LEAST_HOLDUP_REFRESHES * period_ns)
        return false;
    add_to_sum(&screen->held, holdup);
    add_to_sum(&screen->held_by_state[holdup->server_state], holdup);
    if (screen->holdups.count < SCREEN_MAX_HOLDUPS)
        ARRAY_PUSH(screen->holdups, *holdup);
    return true;
}

/* The picture before has just been replaced. */
static void add_stay(struct screen *screen, int64_t stayed_ns, int64_t began_ns, bool is_synced) {
    const struct last_shown *last = &screen->last;
    distribution_add(&screen->distributions[SCREEN_ON_SCREEN], stayed_ns);
    if (began_ns && last->began_ns)
        distribution_add(&screen->distributions[SCREEN_ANIMATION_ERROR], llabs(began_ns - last->began_ns - stayed_ns));
    double refreshes = to_seconds(stayed_ns) * screen->display.refresh_hz;
    if (refreshes <= 0)
        return;
    /* Times that are not those of vertical blanks lie off the grid, so their fractions of a refresh add up. */
    double due = refreshes + (is_synced ? 0 : screen->spare_refreshes);
    uint64_t whole = (uint64_t)fmax(round(due), 1);
    screen->spare_refreshes = fmax(due - (double)whole, -0.5);
    screen->refreshes += whole;
    screen->repeated += whole - 1;
    screen->uneven +=
        last->stayed_ns && fabs(refreshes - to_seconds(last->stayed_ns) * screen->display.refresh_hz) > 0.5;
}

static void add_shown(struct screen *screen, const struct picture_entry *picture, struct picture *result) {
    int64_t time_ns = result->fate_ns;
    struct holdup *holdup = &result->holdup;
    const struct since_shown *since = &screen->since;
    int64_t wait_ns = time_ns - since->first_presented_ns;
    int64_t stayed_ns = time_ns - screen->last.shown_ns;
    /* A frame that began before a rest depicts no time that is known. */
    int64_t began_ns = picture->frame_ns && !since->has_rest ? picture->presented_ns - picture->frame_ns : 0;
    struct last_shown shown = {time_ns, began_ns, 0, true};
    *holdup = (struct holdup){screen->last.shown_ns, time_ns, 0,
                              picture->server_state < OUTSIDER_KINDS ? picture->server_state : OUTSIDER_NONE};
    screen->shown++;
    screen->synced += (picture->flags & PICTURE_SYNCED) != 0;
    /* In a log, the pictures of a hidden window are dropped. */
    bool is_only_slow = picture->flags & (PICTURE_AWAITED_GPU | PICTURE_WAS_READY) && !since->discarded;
    if (!is_only_slow && was_hidden(since, min_ns(wait_ns, stayed_ns), holdup->server_state)) {
        screen->hidden_ns = min_ns(screen->hidden_ns + wait_ns, TIME_MAX);
        screen->last = (struct last_shown){time_ns, .is_known = true};
        return;
    }
    screen->discarded += since->discarded;
    if (!(picture->flags & PICTURE_LATENCY_UNKNOWN))
        distribution_add(&screen->distributions[SCREEN_LATENCY], time_ns - picture->presented_ns);
    if (since->has_rest)
        holdup->start_ns = max_ns(holdup->start_ns, since->first_presented_ns);
    bool is_held = screen->last.is_known && find_holdup(screen, holdup, wait_ns);
    if (is_held && !since->discarded) {
        screen->held_by_gpu += (picture->flags & PICTURE_AWAITED_GPU) != 0;
        screen->held_though_ready += (picture->flags & PICTURE_WAS_READY) != 0;
    }
    if (screen->last.is_known && !since->has_rest && stayed_ns > 0 && (stayed_ns < GAP_NS || is_held)) {
        screen->queued += picture->presented_ns < screen->last.shown_ns;
        add_stay(screen, stayed_ns, began_ns, picture->flags & PICTURE_SYNCED);
        shown.stayed_ns = stayed_ns;
    }
    screen->waits_ns[screen->wait_count++ % SCREEN_RECENT] = wait_ns;
    screen->last = shown;
    result->previous_stay_ns = shown.stayed_ns;
    holdup->lost_ns = is_held ? holdup->lost_ns : 0;
}

struct picture screen_add_picture(struct screen *screen, const struct picture_entry *picture, int64_t time_ns) {
    struct picture result = {picture->presented_ns, time_ns, .is_shown = !(picture->flags & PICTURE_DISCARDED)};
    struct since_shown *since = &screen->since;
    if (picture->flags & PICTURE_AFTER_LOSS) {
        screen_finish(screen);
        screen->last = (struct last_shown){0};
    }
    if (!since->discarded)
        since->first_presented_ns = since->answered_ns = picture->presented_ns;
    since->has_rest |= (picture->flags & PICTURE_AFTER_REST) != 0;
    note_answer(since, time_ns);
    since->discarded += !result.is_shown;
    if (result.is_shown) {
        add_shown(screen, picture, &result);
        *since = (struct since_shown){0};
    }
    return result;
}

void screen_finish(struct screen *screen) {
    int64_t wait_ns = screen->since.answered_ns - screen->since.first_presented_ns;
    if (was_hidden(&screen->since, wait_ns, OUTSIDER_NONE))
        screen->hidden_ns = min_ns(screen->hidden_ns + wait_ns, TIME_MAX);
    else
        screen->discarded += screen->since.discarded;
    screen->since = (struct since_shown){0};
}

void screen_free(struct screen *screen) {
    for (enum screen_measure measure = 0; measure < SCREEN_MEASURES; measure++)
        distribution_free(&screen->distributions[measure]);
    ARRAY_FREE(screen->rates);
    ARRAY_FREE(screen->holdups);
}
