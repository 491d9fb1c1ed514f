/* Each test asks how likely the hitches would be from a cause that strikes at random all through the play.
 *
 *     began      |                        x   x  x    x x   x  |     all in the last part
 *     quickened  |     x          x       x x xx x  x xx x x x |     a binomial test at each possible change point
 *     lengthened |   .    .    o    o    O    O    0    0      |     the Mann-Kendall test for a trend */
#include "analysis/findings/onset.h"

#include "analysis/findings/binomial.h"
#include "base/units.h"

static const double MOST_CHANCE = 5e-4;
static const double LEAST_SPEED_UP = 4, LEAST_LENGTHENING = 2, TREND_ERRORS = 4;
/* The best of many change points is tested, but neighbouring ones are nearly the same test. */
static const double CHANGE_POINTS = 50;
static const int64_t SHORTEST_QUIET_NS = 3 * SECOND;

enum { LEAST_HITCHES = 5, LEAST_FOR_TREND = 12, MOST_TRIALS = 1000 };

/* Hitches in quick succession are no independent evidence, so a burst counts once a second. */
static occurrence_array without_bursts(const occurrence_array *hitches) {
    occurrence_array apart = {0};
    ARRAY_EACH (hitch, *hitches)
        if (!apart.count || hitch->start_ns - hitch[-1].end_ns > SECOND / 10 ||
            hitch->start_ns - ARRAY_LAST(apart).start_ns >= SECOND)
            ARRAY_PUSH(apart, *hitch);
    return apart;
}

/* A cause that came and went is told by its row. */
static bool may_change_at(const occurrence_array *hitches, int64_t time_ns, int64_t from_ns, int64_t until_ns) {
    return time_ns - from_ns >= max_ns(SHORTEST_QUIET_NS, (until_ns - from_ns) / 5) && time_ns < until_ns &&
           until_ns - ARRAY_LAST(*hitches).end_ns < (until_ns - time_ns) / 3;
}

static double share_after(int64_t time_ns, int64_t from_ns, int64_t until_ns) {
    return (double)(until_ns - time_ns) / (double)(until_ns - from_ns);
}

static bool find_beginning(const occurrence_array *hitches, int64_t first_ns, int64_t from_ns, int64_t until_ns,
                           struct onset_finding *found) {
    *found = (struct onset_finding){ONSET_BEGAN, .time_ns = first_ns};
    return may_change_at(hitches, first_ns, from_ns, until_ns) &&
           pow(share_after(first_ns, from_ns, until_ns), (double)hitches->count) < MOST_CHANCE;
}

static bool find_speed_up(const occurrence_array *hitches, int64_t from_ns, int64_t until_ns,
                          struct onset_finding *found) {
    double least_chance = MOST_CHANCE / CHANGE_POINTS;
    bool is_found = false;
    for (size_t before = 1; before + LEAST_HITCHES <= hitches->count; before++) {
        int64_t time_ns = hitches->items[before].start_ns;
        if (!may_change_at(hitches, time_ns, from_ns, until_ns))
            continue;
        size_t after = hitches->count - before;
        double share = share_after(time_ns, from_ns, until_ns);
        double factor = (double)after / share / ((double)before / (1 - share));
        double chance = factor >= LEAST_SPEED_UP ? binomial_tail(after, hitches->count, share) : 1;
        if (chance < least_chance) {
            least_chance = chance;
            is_found = true;
            *found = (struct onset_finding){ONSET_QUICKENED, time_ns, .factor = factor};
        }
    }
    return is_found;
}

static int by_loss(const void *a, const void *b) {
    return COMPARE(((const struct occurrence *)a)->lost_ns, ((const struct occurrence *)b)->lost_ns);
}

/* Reorders the hitches. */
static int64_t median_loss_ns(struct occurrence *hitches, size_t count) {
    qsort(hitches, count, sizeof *hitches, by_loss);
    return hitches[count / 2].lost_ns;
}

/* Reorders the hitches. */
static bool find_lengthening(occurrence_array *hitches, struct onset_finding *found) {
    if (hitches->count < LEAST_FOR_TREND)
        return false;
    double count = (double)hitches->count, rises = 0;
    ARRAY_EACH (later, *hitches)
        for (const struct occurrence *earlier = hitches->items; earlier < later; earlier++)
            rises += COMPARE(later->lost_ns, earlier->lost_ns);
    size_t quarter = hitches->count / 4;
    *found = (struct onset_finding){ONSET_LENGTHENED, hitches->items[0].start_ns,
                                    .early_ns = median_loss_ns(hitches->items, quarter)};
    found->late_ns = median_loss_ns(hitches->items + hitches->count - quarter, quarter);
    return rises > TREND_ERRORS * sqrt(count * (count - 1) * (2 * count + 5) / 18) &&
           (double)found->late_ns >= LEAST_LENGTHENING * (double)found->early_ns;
}

bool find_onset(const struct occurrences *occurrences, int64_t from_ns, int64_t until_ns, struct onset_finding *found) {
    occurrence_array hitches = without_bursts(&occurrences->sample);
    bool is_found = hitches.count >= LEAST_HITCHES &&
                    (find_beginning(&hitches, occurrences->sums[PHASE_PLAY].first_ns, from_ns, until_ns, found) ||
                     find_speed_up(&hitches, from_ns, until_ns, found) || find_lengthening(&hitches, found));
    ARRAY_FREE(hitches);
    return is_found;
}

/* These say what the work was, which the cause's sentence does too. */
static bool describes_cause(const char *op) {
    return !strcmp(op, "shader") || !strcmp(op, "pipeline") || !strcmp(op, "gc");
}

static double share_of_frames(const struct totals *totals, const char *name) {
    ARRAY_EACH (op, totals->ops)
        if (!strcmp(op->name, name))
            return (double)(op->frames + op->freezes) / (double)(totals->timed_frames + totals->freezes + 1);
    return 1;
}

bool find_trigger(const struct occurrences *occurrences, const struct totals *totals, struct onset_finding *found) {
    uint64_t hitches = occurrences->in_play;
    double least_share = 0.5;
    *found = (struct onset_finding){ONSET_TRIGGERED, .hitches = hitches};
    for (const struct op_count *op = occurrences->ops; op < occurrences->ops + MAX_COUNTED_OPS && op->name; op++) {
        double share = share_of_frames(totals, op->name);
        uint64_t trials = hitches < MOST_TRIALS ? hitches : MOST_TRIALS;
        if (op->hitches >= LEAST_HITCHES && op->hitches >= hitches - hitches / 10 && share < least_share &&
            !describes_cause(op->name) && binomial_tail(trials - trials / 10, trials, share) < MOST_CHANCE) {
            found->op = op->name;
            found->hitches_with = op->hitches;
            found->share_of_frames = least_share = share;
        }
    }
    return found->op;
}
