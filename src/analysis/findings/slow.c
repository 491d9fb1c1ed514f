/* Two searches give a part of the run that may be slow: one for a fall from a stretch that was on time, and one for a
 * stretch that is behind with nothing to compare it with. The presenting thread's profile then tells a program that
 * cannot go faster from a program that does not want to, since only the latter has slack. */
#include "analysis/findings/slow.h"

#include <math.h>

#include "analysis/findings/frame_costs.h"
#include "base/units.h"

/* With no rate to hold it to, a stream is slow below 55 fps. */
static const double SLOWEST_SMOOTH_NS = SECOND / 55.0;
/* Periods, as multiples of the wanted period: of a segment that is behind, and of a whole part that is slow. */
static const double BEHIND = 1.04, SLOW = 1.1;
static const double MOST_SLACK = 0.1; /* as a share of the frame, as is the next */
static const double BUSY = 0.8;

static const int64_t SHORTEST_ON_TIME_NS = 3 * SECOND / 2;
static const int64_t SHORTEST_LASTING_NS = 2 * SECOND; /* of a slow part that the stream did not recover from */
static const int64_t SHORTEST_PASSING_NS = 5 * SECOND; /* of a fall that it did recover from */
static const int64_t SHORTEST_MINOR_NS = 15 * SECOND;  /* of any other slow part that is under half of the run */

struct slow_part {
    struct pace_segment slow;
    struct pace_segment earlier; /* the last stretch that was on time; it may have no frames */
};

/* ---- Which part of the run ---- */

/* The period that the segment's frames were judged by, or the slowest smooth one if they had none. */
static double wanted_period_ns(const struct pace_segment *segment) {
    if (!segment_is_fixed(segment))
        return SLOWEST_SMOOTH_NS / BEHIND;
    return (double)segment->due_ns / (double)segment->fixed_frames * (double)segment->frames / (double)segment->holds;
}

static bool is_behind(const struct pace_segment *segment, const struct pace_segment *judged_as, double factor) {
    return segment_period_ns(segment) > factor * wanted_period_ns(judged_as);
}

static bool has_same_rate(const struct pace_segment *one, const struct pace_segment *other) {
    return fabs(wanted_period_ns(one) / wanted_period_ns(other) - 1) < BEHIND - 1;
}

static void keep_longer_fall(struct slow_part *longest, const struct slow_part *fall, int64_t shortest_ns) {
    if (fall->slow.frames_ns >= max_ns(shortest_ns, longest->slow.frames_ns) &&
        is_behind(&fall->slow, &fall->earlier, SLOW))
        *longest = *fall;
}

static struct slow_part find_fall(const struct pace *pace) {
    struct slow_part longest = {0}, fall = {0};
    struct pace_segment on_time = {0};
    ARRAY_EACH (segment, pace->segments) {
        if (fall.earlier.frames && is_behind(segment, &fall.earlier, BEHIND)) {
            pace_segment_merge(&fall.slow, segment);
            on_time = (struct pace_segment){0};
            continue;
        }
        keep_longer_fall(&longest, &fall, SHORTEST_PASSING_NS);
        fall.slow = (struct pace_segment){0};
        bool is_on_time = !is_behind(segment, segment, BEHIND);
        if (!is_on_time || (on_time.frames && !has_same_rate(segment, &on_time)))
            on_time = (struct pace_segment){0};
        if (is_on_time)
            pace_segment_merge(&on_time, segment);
        if (on_time.frames_ns >= SHORTEST_ON_TIME_NS)
            fall.earlier = on_time;
    }
    keep_longer_fall(&longest, &fall, SHORTEST_LASTING_NS);
    return longest;
}

/* A limiter that spins has no slack in the profile, so a steady rate that programs are often capped at is trusted. */
static bool is_usual_cap(double period_ns) {
    static const double CAPS_HZ[] = {10, 12, 15, 20, 24, 25, 30, 35, 40, 45, 50};
    for (size_t i = 0; i < COUNT_OF(CAPS_HZ); i++) {
        double cap_ns = SECOND / CAPS_HZ[i], whole_ms_ns = floor(cap_ns / MILLISECOND) * MILLISECOND;
        if (fabs(period_ns / cap_ns - 1) < 0.01 || fabs(period_ns / whole_ms_ns - 1) < 0.005)
            return true;
    }
    return false;
}

/* Even work gives even frames, and so an inferred rate that the stream is never behind. */
static bool may_be_slow(const struct pace_segment *segment) {
    return is_behind(segment, segment, BEHIND) ||
           (segment_period_ns(segment) > SLOWEST_SMOOTH_NS && !is_usual_cap(wanted_period_ns(segment)));
}

static struct slow_part find_lag(const struct pace *pace) {
    struct pace_segment longest = {0}, lag = {0};
    int64_t whole_ns = 0;
    ARRAY_EACH (segment, pace->segments) {
        whole_ns += segment->frames_ns;
        if (may_be_slow(segment))
            pace_segment_merge(&lag, segment);
        else
            lag = (struct pace_segment){0};
        longest = lag.frames_ns > longest.frames_ns ? lag : longest;
    }
    bool is_long = longest.frames_ns >= clamp_ns(whole_ns / 2, SHORTEST_LASTING_NS, SHORTEST_MINOR_NS);
    return is_long ? (struct slow_part){.slow = longest} : (struct slow_part){0};
}

/* ---- Why ---- */

static bool is_any(const struct digest_row *row) {
    (void)row;
    return true;
}

static bool is_running_or_runnable(const struct digest_row *row) {
    return row->activity != ACTIVITY_BLOCKED;
}

static bool is_resting(const struct digest_row *row) {
    return row->wait == JD_WAIT_SLEEP || row->wait == JD_WAIT_POLL;
}

static bool is_not_pacing(const struct digest_row *row) {
    return !is_resting(row) && !jd_wait_is_in_driver(row->wait);
}

static bool is_waiting_for_thread(const struct digest_row *row) {
    return wait_is_on_thread(row->wait);
}

/* A wait for another thread is slack, unless some thread of the process runs or waits for a CPU all the while. */
static struct frame_cost find_awaited(const struct digest *digest, const struct digest_thread *presenter,
                                      const struct slow_part *part, double frame_ns) {
    const struct digest_thread *busiest = busiest_other_thread(digest, presenter, &part->slow);
    if (!busiest)
        return (struct frame_cost){0};
    struct frame_costs costs =
        frame_costs_of(digest, busiest, &part->slow, part->earlier.frames ? &part->earlier : NULL);
    bool is_busy = frame_costs_sum_ns(&costs, is_running_or_runnable) >= BUSY * frame_ns;
    struct frame_cost cost = is_busy ? frame_costs_leader(&costs, is_running_or_runnable) : (struct frame_cost){0};
    ARRAY_FREE(costs.terms);
    return cost;
}

/* The presenting thread's mean frame, and the rate that the stream is held to. */
struct budget {
    double frame_ns;
    double wanted_ns; /* 0 if no rate is known */
    double work_ns;   /* all but the waits that may be pacing; 0 with no profile */
    bool has_no_slack;
};

static bool is_slow(const struct slow_part *part, const struct budget *budget) {
    const struct pace_segment *slow = &part->slow;
    bool is_smooth = segment_period_ns(slow) <= SLOWEST_SMOOTH_NS;
    if (budget->wanted_ns == 0)
        return budget->has_no_slack && !is_smooth && may_be_slow(slow);
    /* A display may change its mode, and a player may start a film. */
    bool may_be_meant = (is_smooth || segment_is_film(slow)) && !is_behind(slow, slow, SLOW);
    return !may_be_meant || budget->work_ns > budget->wanted_ns;
}

static struct budget budget_of(const struct slow_part *part, const struct frame_costs *costs, bool awaits_busy_thread) {
    const struct pace_segment *slow = &part->slow;
    const struct pace_segment *judged_as = part->earlier.frames ? &part->earlier : slow;
    struct budget budget = {(double)slow->frames_ns / (double)slow->frames,
                            .work_ns = frame_costs_sum_ns(costs, is_not_pacing)};
    if (segment_is_fixed(judged_as) && is_behind(slow, judged_as, SLOW))
        budget.wanted_ns = wanted_period_ns(judged_as) * (double)slow->holds / (double)slow->frames;
    /* With no grid, a wait in the driver is a wait for the GPU and not for a refresh. */
    double slack_ns = segment_is_fixed(slow) ? budget.frame_ns - budget.work_ns : frame_costs_sum_ns(costs, is_resting);
    double idle_wait_ns = awaits_busy_thread ? 0 : frame_costs_sum_ns(costs, is_waiting_for_thread);
    budget.work_ns -= idle_wait_ns;
    budget.has_no_slack = costs->terms.count && slack_ns + idle_wait_ns < MOST_SLACK * budget.frame_ns;
    return budget;
}

static bool explain(const struct digest *digest, const struct digest_thread *presenter, const struct slow_part *part,
                    struct slow_finding *found) {
    const struct pace_segment *slow = &part->slow, *earlier = part->earlier.frames ? &part->earlier : NULL;
    if (!slow->frames)
        return false;
    struct frame_costs costs = frame_costs_of(digest, presenter, slow, earlier);
    struct frame_cost awaited = find_awaited(digest, presenter, part, (double)slow->frames_ns / (double)slow->frames);
    struct budget budget = budget_of(part, &costs, awaited.thread_group.name);
    *found = (struct slow_finding){slow->start_ns, slow->end_ns, .has_fallen = earlier, .fps = SECOND / budget.frame_ns,
                                   .frame_ns = (int64_t)budget.frame_ns};
    if (earlier || budget.wanted_ns > 0)
        found->wanted_fps = budget.wanted_ns > 0 ? SECOND / budget.wanted_ns : SECOND / segment_period_ns(earlier);

    /* Work that overruns the period makes the wait for the next refresh longer too, and that wait is not to blame. */
    bool overruns = budget.wanted_ns > 0 && budget.work_ns * SLOW > budget.wanted_ns;
    /* Where late and on-time frames are mixed, the causes say what differs between them. The largest cost may not. */
    bool is_mixed =
        slow->late_frames > slow->frames / 10 && slow->late_frames < slow->frames / 10 * 9 && !budget.has_no_slack;
    /* Nor is a player's wait for the next frame that it did not drop. */
    bool only_drops = !overruns && slow->dropped_frames > slow->frames / 10;
    if (!only_drops && (costs.is_compared || (!earlier && !is_mixed)))
        found->cost = frame_costs_leader(&costs, overruns ? is_not_pacing : is_any);
    if (wait_is_on_thread(found->cost.wait))
        found->awaited = awaited;
    ARRAY_FREE(costs.terms);
    return is_slow(part, &budget);
}

bool find_slow(const struct pace *pace, const struct digest *digest, const struct digest_thread *presenter,
               struct slow_finding *found) {
    struct slow_part fall = find_fall(pace), lag = find_lag(pace);
    if (!explain(digest, presenter, &fall, found) && !explain(digest, presenter, &lag, found))
        return false;
    int64_t whole_ns = ARRAY_LAST(pace->segments).end_ns - pace->segments.items[0].start_ns;
    found->is_whole_run = !found->has_fallen && found->end_ns - found->start_ns > whole_ns / 10 * 8;
    return true;
}
