#include "analysis/frames/cycle_totals.h"

void cycle_totals_add(struct cycle_totals *totals, const struct frame *frame) {
    const struct cycle *cycle = &frame->present.cycle;
    if (frame->class < FRAME_ON_TIME)
        return;
    totals->catching_up += frame->is_catching_up;
    if (frame_has_wake_latency(frame))
        distribution_add(&totals->distributions[CYCLE_WAKE], cycle->wake_ns);
    distribution_add(&totals->distributions[CYCLE_WORK], cycle->work_ns);
    if (cycle->slack_ns < 0) {
        distribution_add(&totals->distributions[CYCLE_LATENESS], -cycle->slack_ns);
    } else {
        distribution_add(&totals->distributions[CYCLE_SLACK], cycle->slack_ns);
        totals->slack_from_top = max_ns(totals->slack_from_top, TIME_MAX - cycle->slack_ns);
    }
}

void cycle_totals_merge(struct cycle_totals *into, const struct cycle_totals *from) {
    into->catching_up += from->catching_up;
    into->slack_from_top = max_ns(into->slack_from_top, from->slack_from_top);
    for (size_t measure = 0; measure < CYCLE_MEASURES; measure++)
        distribution_merge(&into->distributions[measure], &from->distributions[measure]);
}

void cycle_totals_free(struct cycle_totals *totals) {
    for (size_t measure = 0; measure < CYCLE_MEASURES; measure++)
        distribution_free(&totals->distributions[measure]);
}

static double at_rank_ns(const struct distribution *distribution, uint64_t rank) {
    return distribution_percentile_ns(
        distribution, distribution->count > 1 ? 100 * (double)rank / (double)(distribution->count - 1) : 100);
}

double cycle_slack_percentile_ns(const struct cycle_totals *totals, double percent) {
    const struct distribution *late = &totals->distributions[CYCLE_LATENESS];
    const struct distribution *on_time = &totals->distributions[CYCLE_SLACK];
    uint64_t count = late->count + on_time->count;
    if (!count)
        return 0;
    double least_ns = late->count ? -(double)late->max_ns : (double)(TIME_MAX - totals->slack_from_top);
    uint64_t rank = (uint64_t)((double)(count - 1) * percent / 100 + 0.5);
    double ns =
        rank < late->count ? -at_rank_ns(late, late->count - 1 - rank) : at_rank_ns(on_time, rank - late->count);
    return !rank || ns < least_ns ? least_ns : ns;
}
