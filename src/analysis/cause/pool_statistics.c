#include "analysis/cause/pool_statistics.h"

#include <math.h>

#include "base/units.h"

/* Each hitch's controls weigh this much together. Weights are whole numbers. */
static const double CONTROL_WEIGHT = 1024;
/* Either test lets an innocent function pass about 3 times in 10,000. */
static const double LEAST_ERRORS = 3.5, LEAST_LOG_LIKELIHOOD = 8;
/* With no perf, samples come at the kernel's ticks. Every common tick's length divides this or is a multiple of it. */
static const int64_t TICK_NS = 4 * MILLISECOND;

void pool_statistics_add(struct pool_statistics *statistics, const weighted_stack_array *stacks,
                         const struct usual *usual, int64_t start_ns, int64_t excess_ns) {
    const struct baseline *baseline = usual->baseline;
    struct map costs = {0};
    ARRAY_EACH (stack, *stacks)
        costs_add_stack(&costs, statistics->kind, stack, stack->ns);
    moments_add(&statistics->hitches, &costs, 1);
    map_free(&costs);
    moments_merge(&statistics->controls, &baseline->scene[usual->scope],
                  CONTROL_WEIGHT / (double)baseline->scene_frames, usual_scale(usual, statistics->kind));
    ARRAY_PUSH(statistics->ranges, (struct control_range){baseline->added - baseline->scene_frames, baseline->added});
    statistics->excess_ns += (double)excess_ns;
    statistics->sample_period_ns = (double)baseline_sample_period_ns(baseline);
    double phase = 2 * M_PI * (double)(start_ns % TICK_NS) / (double)TICK_NS;
    statistics->phase_cos += cos(phase);
    statistics->phase_sin += sin(phase);
}

void pool_statistics_free(struct pool_statistics *statistics) {
    moments_free(&statistics->hitches);
    moments_free(&statistics->controls);
    ARRAY_FREE(statistics->ranges);
}

/* Kish's effective sample size: the square of the sum of the frames' weights, over the sum of their squares. */
static double effective_controls(const struct pool_statistics *statistics) {
    double squares = 0;
    ARRAY_EACH (a, statistics->ranges) {
        ARRAY_EACH (b, statistics->ranges) {
            double shared = fmin((double)a->end, (double)b->end) - fmax((double)a->first, (double)b->first);
            squares += fmax(0, shared) / (double)((a->end - a->first) * (b->end - b->first));
        }
    }
    return (double)(statistics->ranges.count * statistics->ranges.count) / squares;
}

/* If the frames keep step with the tick, as at 50 Hz, samples fall at the same places in every frame. A function that
 * merely moved then gains or loses a sample every time. */
static double bias_ns(const struct pool_statistics *statistics) {
    double count = (double)statistics->ranges.count;
    double length_squared = (pow(statistics->phase_cos, 2) + pow(statistics->phase_sin, 2)) / (count * count);
    double in_step = count > 1 ? fmax(0, (length_squared - 1 / count) / (1 - 1 / count)) : 0;
    return sqrt(in_step) * statistics->sample_period_ns / sqrt(12);
}

struct pool_test pool_test_of(const struct pool_statistics *statistics) {
    double hitches = (double)statistics->ranges.count;
    return (struct pool_test){
        statistics,
        hitches,
        effective_controls(statistics),
        statistics->excess_ns / hitches,
        statistics->sample_period_ns,
        moments_estimate(&statistics->controls, cost_key(statistics->kind, WHOLE_KIND), hitches * CONTROL_WEIGHT)
            .mean_ns,
        bias_ns(statistics)};
}

/* Welch's t-test, for a function that both sides have. Few hitches must be further apart, as Student's t has it. */
static bool means_differ(const struct pool_test *test, struct cost_estimate late, struct cost_estimate usual) {
    double usual_variance = fmax(usual.variance, pow(test->sample_period_ns / 4, 2));
    double error = sqrt(fmax(late.variance, usual_variance) / test->hitches + usual_variance / test->controls +
                        pow(test->bias_ns, 2));
    return test->hitches >= 3 && late.mean_ns - usual.mean_ns >= (LEAST_ERRORS + 6 / test->hitches) * error;
}

/* A likelihood-ratio test on the frames that have the function at all, for one that is in only some hitches. */
static bool presences_differ(const struct pool_test *test, struct cost_estimate late, struct cost_estimate usual) {
    double all = late.presence * test->hitches + usual.presence * test->controls;
    double common = all / (test->hitches + test->controls);
    double log_likelihood = late.presence * test->hitches * log(late.presence / common);
    if (usual.presence > 0)
        log_likelihood += usual.presence * test->controls * log(usual.presence / common);
    return late.presence > usual.presence && log_likelihood >= LEAST_LOG_LIKELIHOOD;
}

struct growth test_function(const struct pool_test *test, const struct location *function) {
    const struct pool_statistics *statistics = test->statistics;
    uint64_t key = cost_key(statistics->kind, function_key(function));
    struct cost_estimate late = moments_estimate(&statistics->hitches, key, test->hitches);
    struct cost_estimate usual = moments_estimate(&statistics->controls, key, test->hitches * CONTROL_WEIGHT);
    if (late.presence == 0)
        return (struct growth){0};
    struct growth growth = {late.mean_ns - usual.mean_ns, late.presence, .ns_if_present = late.mean_ns / late.presence,
                            usual.mean_ns};
    growth.is_new = usual.presence < fmin(0.05, late.presence / 4);
    growth.is_short = growth.ns_if_present < 1.25 * test->sample_period_ns;
    bool could_have_moved = test->bias_ns > test->sample_period_ns / 8 && growth.is_short;
    growth.is_significant = growth.excess_ns > 0 && (means_differ(test, late, usual) ||
                                                     (!could_have_moved && presences_differ(test, late, usual)));
    return growth;
}
