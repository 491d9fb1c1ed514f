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
#include "analysis/secondary_window.h"

#include "analysis/frames/verdict.h"
#include "analysis/state.h"
#include "base/units.h"

/* After a long animation, it takes five rests in close succession to make the score positive. */
enum { REST_SCORE = 20, MOST_SCORE = 3 * REST_SCORE, LEAST_SCORE = -4 * REST_SCORE };

/* While a program opens its windows, any of them may have most presents. */
enum { LEAST_MAIN_PRESENTS = 20 };

/* A program that reports its own frames can also say when nothing moves. A log names no threads. */
static bool is_window(const struct stream *stream) {
    enum jd_source source = stream->report->source;
    return !stream->analysis->options.is_log && jd_stream_kind_of(source) == JD_STREAM_PICTURE &&
           source != JD_SOURCE_API && source != JD_SOURCE_SYMBOL;
}

/* Null if the stream is not a secondary window. */
static const struct stream *main_window_of(const struct stream *stream) {
    const struct stream *found = NULL;
    if (!stream->last_number || !is_window(stream))
        return NULL;
    ARRAY_EACH (each, stream->analysis->active) {
        const struct stream *other = *each;
        if (other->judge && other->process == stream->process && other->window.thread == stream->window.thread &&
            is_window(other) && other->last_number >= LEAST_MAIN_PRESENTS &&
            other->last_number > 2 * stream->last_number &&
            (!found || other->window.recent_ns[0] > found->window.recent_ns[0]))
            found = other;
    }
    return found;
}

/* Returns whether the window was idle until `time_ns`, and gives the score that a present at that time leads to. */
static bool judge_silence(const struct stream *stream, int64_t time_ns, int32_t *score) {
    int64_t start_ns = stream->window.recent_ns[0];
    bool is_long = time_ns - start_ns >= FREEZE_NS;
    *score = stream->window.on_demand_score;
    const struct stream *main_window = is_long || *score > 0 ? main_window_of(stream) : NULL;
    bool is_rest = main_window && is_long && main_window->window.recent_ns[WINDOW_RECENT_PRESENTS - 1] > start_ns;
    *score = (int32_t)clamp_ns(*score + (is_rest ? REST_SCORE : -1), LEAST_SCORE, MOST_SCORE);
    /* If the thread did not draw the main window either, the silence is a real freeze. */
    return main_window && *score > 0 && (!is_long || main_window->window.recent_ns[0] > start_ns);
}

bool secondary_window_is_idle(const struct stream *stream, int64_t time_ns) {
    int32_t score;
    return judge_silence(stream, time_ns, &score);
}

bool secondary_window_take_present(struct stream *stream, uint32_t thread, int64_t time_ns) {
    struct window_history *window = &stream->window;
    int32_t score;
    bool is_idle = judge_silence(stream, time_ns, &score);
    window->on_demand_score = score;
    memmove(window->recent_ns + 1, window->recent_ns, sizeof window->recent_ns - sizeof *window->recent_ns);
    window->recent_ns[0] = time_ns;
    window->thread = thread;
    return is_idle;
}
