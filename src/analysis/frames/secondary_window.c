/* Goal: report no freeze for a window that had nothing to draw, but keep every freeze of an animated window.
 *
 * Method: a window is secondary if its thread also draws a main window, which has over twice as many presents. A rest
 * is a silence as long as a freeze, during which that thread went on drawing the main window.
 *
 *     main       | | | | | | | | | | | | | | | |         | | | |
 *     secondary   |   |           ||            |         |
 *                       rest          rest        freeze
 *
 * One rest proves little, since a second game window can freeze alone. So each rest adds to a score, and each other
 * interval takes 1 from it. While the score is positive, the window's short intervals are not judged either. */
#include "analysis/frames/secondary_window.h"

#include <math.h>

#include "analysis/frames/verdict.h"
#include "base/units.h"

/* After a long animation, it takes five rests in close succession to make the score positive. */
enum { REST_SCORE = 20, MOST_SCORE = 3 * REST_SCORE, LEAST_SCORE = -4 * REST_SCORE };

/* While a program opens its windows, any of them may have most presents. */
enum { LEAST_MAIN_PRESENTS = 20 };

/* A program that reports its own frames can also say when nothing moves. */
static bool is_window(enum jd_source source) {
    return jd_stream_kind_of(source) == JD_STREAM_PICTURE && source != JD_SOURCE_API && source != JD_SOURCE_SYMBOL;
}

void window_list_add(struct window_list *list, struct window_history *window, const struct stream_entry *stream) {
    if (window->is_listed || stream->source >= JD_SOURCES || !is_window(stream->source))
        return;
    window->is_listed = true;
    window->process = stream->process;
    ARRAY_PUSH(list->open, window);
}

void window_list_remove(struct window_list *list, struct window_history *window) {
    for (size_t index = 0; window->is_listed && index < list->open.count; index++) {
        if (list->open.items[index] == window) {
            ARRAY_REMOVE(list->open, index, 1);
            window->is_listed = false;
        }
    }
}

void secondary_window_resume(struct window_history *window, const struct totals *earlier) {
    double score = (double)earlier->static_frames - (double)earlier->moving_frames;
    window->on_demand_score = (int32_t)fmin(fmax(score, LEAST_SCORE), MOST_SCORE);
}

/* Null if the window is not secondary. */
static const struct window_history *main_window_of(const struct window_list *list,
                                                   const struct window_history *window) {
    const struct window_history *found = NULL;
    if (!window->presents || !window->is_listed)
        return NULL;
    ARRAY_EACH (each, list->open) {
        const struct window_history *other = *each;
        if (other->process == window->process && other->thread == window->thread &&
            other->presents >= LEAST_MAIN_PRESENTS && other->presents > 2 * window->presents &&
            (!found || other->recent_ns[0] > found->recent_ns[0]))
            found = other;
    }
    return found;
}

/* Returns whether the window was idle until `time_ns`, and gives the score that a present at that time leads to. */
static bool judge_silence(const struct window_list *list, const struct window_history *window, int64_t time_ns,
                          int32_t *score) {
    int64_t start_ns = window->recent_ns[0];
    bool is_long = time_ns - start_ns >= FREEZE_NS;
    *score = window->on_demand_score;
    const struct window_history *main_window = is_long || *score > 0 ? main_window_of(list, window) : NULL;
    bool is_rest = main_window && is_long && main_window->recent_ns[WINDOW_RECENT_PRESENTS - 1] > start_ns;
    *score = (int32_t)clamp_ns(*score + (is_rest ? REST_SCORE : -1), LEAST_SCORE, MOST_SCORE);
    /* If the thread did not draw the main window either, the silence is a real freeze. */
    return main_window && *score > 0 && (!is_long || main_window->recent_ns[0] > start_ns);
}

bool secondary_window_is_idle(const struct window_list *list, const struct window_history *window, int64_t time_ns) {
    int32_t score;
    return judge_silence(list, window, time_ns, &score);
}

bool secondary_window_take_present(const struct window_list *list, struct window_history *window, uint64_t number,
                                   const struct present *present) {
    if (!window->is_listed)
        return false;
    /* An interval that spans lost presents may have been no silence at all. */
    int32_t score = window->on_demand_score;
    bool is_idle = !present->lost && judge_silence(list, window, present->time_ns, &score);
    window->on_demand_score = score;
    memmove(window->recent_ns + 1, window->recent_ns, sizeof window->recent_ns - sizeof *window->recent_ns);
    window->recent_ns[0] = present->time_ns;
    window->thread = present->thread;
    window->presents = number;
    return is_idle;
}
