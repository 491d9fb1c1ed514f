#include "analysis/findings/display.h"

#include <math.h>

/* Rates this close may be the same one: Xwayland rounds its modes by about as much. */
static const double RATE_TOLERANCE = 0.01;
/* Beyond these ratios, a refresh more or less changes a picture's time by too little to see. */
static const double MOST_REFRESHES_A_FRAME = 4.5, MOST_FRAMES_A_REFRESH = 3;
/* Anything slower is no motion. */
static const double LEAST_FPS = 20;
static const int64_t SHORTEST_MISFIT_NS = 2 * SECOND;

/* One holdup is a finding if it is this long. Shorter ones must recur. */
static const int64_t NOTABLE_HOLDUP_NS = 100 * MILLISECOND;

enum { LEAST_HOLDUPS = 3, MOST_LATE_IN = 10, LEAST_FATES = 30 };

/* The rate that the program aimed at, or 0 if it kept none. */
static double steady_fps(const struct pace_segment *segment, bool is_rate_given) {
    if (!segment_is_fixed(segment) || segment->late_frames > segment->frames / MOST_LATE_IN || !segment->frames_ns ||
        !segment->due_ns)
        return 0;
    return is_rate_given ? (double)segment->frames / to_seconds(segment->frames_ns)
                         : (double)segment->fixed_frames / to_seconds(segment->due_ns);
}

/* How many times a second the two rates slip against each other by one picture; 0 if they fit. */
static double slips_per_second(double fps, double hz) {
    if (fps < LEAST_FPS || hz <= 0 || hz / fps > MOST_REFRESHES_A_FRAME || fps / hz > MOST_FRAMES_A_REFRESH)
        return 0;
    double slow = fmin(fps, hz), fast = fmax(fps, hz);
    double slips = fabs(fast - round(fast / slow) * slow);
    return slips > RATE_TOLERANCE * fast ? slips : 0;
}

static bool is_near(double a, double b) {
    return fabs(a - b) <= 2 * RATE_TOLERANCE * a;
}

static struct rate_finding misfit_in(const struct pace_segment *segment, const struct screen *screen,
                                     bool is_rate_given) {
    struct rate_finding misfit = {steady_fps(segment, is_rate_given), screen_rate_at(screen, segment->end_ns),
                                  .duration_ns = segment->frames_ns};
    if (misfit.display_hz == screen_rate_at(screen, segment->start_ns))
        misfit.slips_per_second = slips_per_second(misfit.fps, misfit.display_hz);
    return misfit;
}

/* The misfit that lasted longest, summed over the segments that share it. */
static struct rate_finding longest_misfit(const struct pace *pace, const struct screen *screen, bool is_rate_given) {
    struct rate_finding longest = {0};
    ARRAY_EACH (segment, pace->segments) {
        struct rate_finding one = misfit_in(segment, screen, is_rate_given);
        double frames = 0;
        one.duration_ns = 0;
        ARRAY_EACH (each, pace->segments) {
            struct rate_finding other = misfit_in(each, screen, is_rate_given);
            if (one.slips_per_second > 0 && other.slips_per_second > 0 && is_near(one.fps, other.fps) &&
                one.display_hz == other.display_hz) {
                one.duration_ns += other.duration_ns;
                frames += other.fps * to_seconds(other.duration_ns);
            }
        }
        if (one.duration_ns > longest.duration_ns) {
            longest = one;
            longest.fps = frames / to_seconds(one.duration_ns);
        }
    }
    longest.slips_per_second = slips_per_second(longest.fps, longest.display_hz);
    return longest;
}

/* Pictures that appear evenly all the same show that the announced rate is not the true one. Either the display follows
 * the program (variable refresh), or the program follows a display that is slower than it says. */
static bool is_refuted(const struct rate_finding *misfit, const struct screen *screen) {
    if (screen->shown < LEAST_FATES)
        return screen->display.may_vary;
    double expected = misfit->slips_per_second * to_seconds(misfit->duration_ns);
    bool is_even = (double)(screen->uneven + screen->discarded) < expected / 2;
    if (screen->synced > screen->shown / 2 || screen->display.may_vary)
        return is_even;
    return screen->queued > screen->shown / 10 * 9 && (double)screen->discarded < expected / 2;
}

static bool find_misfit(const struct pace *pace, const struct screen *screen, bool is_rate_given,
                        struct rate_finding *found) {
    int64_t whole_ns = 0;
    ARRAY_EACH (segment, pace->segments)
        whole_ns += segment->frames_ns;
    *found = longest_misfit(pace, screen, is_rate_given);
    found->is_whole_run = found->duration_ns > whole_ns / 4 * 3;
    /* A hidden window may be slowed to any rate, and nobody sees it. */
    int64_t seen_ns = found->duration_ns - screen->hidden_ns;
    return found->slips_per_second > 0 && seen_ns >= max_ns(SHORTEST_MISFIT_NS, whole_ns / 10) &&
           !is_refuted(found, screen);
}

/* The state in which the display server lost the most time, if that is most of it. */
static enum outsider_kind main_server_state(const struct screen *screen) {
    for (enum outsider_kind state = OUTSIDER_BUSY_PEER; state < OUTSIDER_KINDS; state++)
        if (screen->held_by_state[state].lost_ns > screen->held.lost_ns / 2)
            return state;
    return OUTSIDER_PEER;
}

static bool find_holdups(const struct screen *screen, struct screen_finding *found) {
    const struct holdup_sum *held = &screen->held;
    enum outsider_kind state = main_server_state(screen);
    *found = (struct screen_finding){
        held->count,
        held->lost_ns,
        held->worst.start_ns,
        held->worst.end_ns - held->worst.start_ns,
        {(uint8_t)state, HANDICAP_NONE, OUTSIDER_IS_DISPLAY, screen->display.server_pid, screen->display.server},
        state == OUTSIDER_PEER ? 0 : screen->held_by_state[state].count,
        screen->held_by_gpu,
        screen->held_though_ready};
    return held->count >= LEAST_HOLDUPS || held->worst.lost_ns >= NOTABLE_HOLDUP_NS;
}

void find_on_display(finding_array *findings, uint32_t stream, const struct pace *pace, const struct screen *screen,
                     bool is_rate_given) {
    struct finding found = {FINDING_SCREEN, .stream = stream};
    if (find_holdups(screen, &found.screen))
        ARRAY_PUSH(*findings, found);
    found.kind = FINDING_RATE;
    if (find_misfit(pace, screen, is_rate_given, &found.rate))
        ARRAY_PUSH(*findings, found);
}
