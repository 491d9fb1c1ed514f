/* Goal: tell a timer from chance, though a timer's work waits for the next frame, and does not make each one late.
 *
 * Method: the period is the median of the gaps between hitches. A gap fits if it is within a frame of one period, or of
 * two or three. A binomial test then asks whether so many would fit by chance.
 *
 *     hitches    x     x     x           x     x  x  x     x
 *     gaps          1     1        2        1    .  .   1           5 of 7 fit
 *
 * Gaps are measured in time, and in frames too: work on every 100th frame of an uncapped game has no period in time. */
#include "analysis/findings/periodic.h"

#include "analysis/findings/binomial.h"
#include "base/units.h"

/* Several causes are tested, each in several ways. */
static const double MOST_CHANCE = 1e-4;
static const double DRIFT = 0.02; /* of a period, for timers that count from the end of their work */

enum { LEAST_GAPS = 3, MOST_PERIODS = 3 };

/* Hitches this close are one occurrence, so no gap is shorter. */
enum { JOINED_FRAMES = 2 };

typedef ARRAY(double) gap_array;

struct fit {
    double period; /* 0 if there is none */
    uint64_t gaps; /* that fit */
};

static int by_size(const void *a, const void *b) {
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* Sorts the gaps. `frame` is one frame in their unit, and `jitter` is in frames. */
static struct fit fit_period(gap_array gaps, double frame, double jitter, double drift) {
    struct fit fit = {0};
    if (gaps.count < LEAST_GAPS)
        return fit;
    ARRAY_SORT(gaps, by_size);
    double median = gaps.items[(gaps.count - 1) / 2], tolerance = fmax(jitter * frame, drift * median);
    double sum = 0, periods = 0;
    uint64_t single = 0;
    ARRAY_EACH (gap, gaps) {
        double multiple = round(*gap / median);
        if (multiple >= 1 && multiple <= MOST_PERIODS && fabs(*gap - multiple * median) <= tolerance) {
            sum += *gap;
            periods += multiple;
            single += multiple < 2;
            fit.gaps++;
        }
    }
    /* The median fits itself, and so is no evidence. */
    if (fit.gaps >= gaps.count - gaps.count / 3 && single >= gaps.count / 2 &&
        binomial_tail(fit.gaps - 1, gaps.count - 1, 2 * tolerance / (median - JOINED_FRAMES * frame)) < MOST_CHANCE)
        fit.period = sum / periods;
    return fit;
}

bool find_periodic(const occurrence_array *hitches, int64_t frame_ns, struct periodic_finding *found) {
    gap_array times = {0}, frames = {0};
    const struct occurrence *first = hitches->items;
    for (size_t index = 1; index < hitches->count; index++) {
        const struct occurrence *hitch = &hitches->items[index];
        if (hitch->frame <= hitch[-1].frame + JOINED_FRAMES || hitch->start_ns <= first->start_ns)
            continue;
        ARRAY_PUSH(times, (double)(hitch->start_ns - first->start_ns));
        ARRAY_PUSH(frames, (double)(hitch->frame - first->frame));
        first = hitch;
    }
    struct fit in_time = fit_period(times, (double)frame_ns, 1.25, DRIFT);
    /* Other hitches make the timer's work wait for longer. */
    for (int frames_off = 3; in_time.period <= 0 && frames_off <= 6; frames_off *= 2)
        in_time = fit_period(times, (double)frame_ns, frames_off, DRIFT);
    struct fit in_frames = fit_period(frames, 1, 0.5, 0);
    *found = (struct periodic_finding){llround(fmin(in_time.period, TIME_MAX)),
                                       .median_ns = times.count ? llround(times.items[(times.count - 1) / 2]) : 0};
    ARRAY_FREE(times);
    ARRAY_FREE(frames);
    if (in_time.period <= 0 || in_frames.gaps >= in_time.gaps)
        found->period_frames = (uint64_t)llround(fmin(in_frames.period, TIME_MAX));
    return found->period_ns || found->period_frames;
}
