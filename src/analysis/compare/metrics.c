#include "analysis/compare/metrics.h"

#include <math.h>

#include "base/units.h"

/* The risk of calling the same program worse. With what the percentiles add, it stays under 5%. */
static const double LATE_RISK = 0.025, FREEZE_RISK = 0.01;

/* Two runs on one machine differ by a little in ways that neither shows within itself, such as its temperature. */
static const double PERCENTILE_TOLERANCE = 1.05;

/* A percentile with fewer frames beyond it than this is not told. */
static const double LEAST_TAIL_FRAMES = 5;

/* A stretch of many hundred late frames is a slow scene, and must not pass for one unlucky burst. */
static const double MOST_BURSTINESS = 100;

/* A burst may straddle blocks that are shorter than this. */
enum { BURST_FRAMES = 256 };

/* Events, and the frames or the time in which they could happen, block by block. */
struct counts {
    size_t blocks;
    size_t reach; /* how many blocks on a burst may go */
    double events[SERIES_MAX_BLOCKS], exposures[SERIES_MAX_BLOCKS];
    double total_events, total_exposure;
};

static struct counts counts_for(const struct series *series) {
    size_t reach = BURST_FRAMES / series_block_frames(series);
    return (struct counts){.reach = reach < series->blocks.count / 4 ? reach : series->blocks.count / 4};
}

static void add_count(struct counts *counts, double events, double exposure) {
    counts->events[counts->blocks] = events;
    counts->exposures[counts->blocks++] = exposure;
    counts->total_events += events;
    counts->total_exposure += exposure;
}

static double residual(const struct counts *counts, size_t block) {
    return counts->events[block] - counts->exposures[block] * counts->total_events / counts->total_exposure;
}

/* Of the total number of events, from how the blocks scatter about the overall rate, and move with their neighbours. */
static double variance(const struct counts *counts) {
    if (counts->blocks < 2)
        return 0;
    double sum = 0;
    size_t terms = 0;
    for (size_t lag = 0; lag <= counts->reach; lag++) {
        double products = 0;
        for (size_t block = lag; block < counts->blocks; block++)
            products += residual(counts, block) * residual(counts, block - lag);
        if (products <= 0)
            break;
        sum += lag ? 2 * products : products;
        terms += lag ? 2 : 1;
    }
    /* Each term is too small by its share of the blocks, because the rate came from the same blocks. */
    return sum * (double)counts->blocks / (double)(counts->blocks - terms);
}

/* How many times more a count varies than one of independent events would. */
static double burstiness(double seen_variance, double independent_variance) {
    return independent_variance > 0 ? fmax(seen_variance / independent_variance, 1) : 1;
}

static struct estimate scaled(struct estimate estimate, double factor) {
    return (struct estimate){estimate.value * factor, estimate.low * factor, estimate.high * factor};
}

static enum change change_of(struct estimate ratio, double tolerance) {
    return ratio.low > tolerance ? CHANGE_WORSE : ratio.high < 1 / tolerance ? CHANGE_BETTER : CHANGE_UNCLEAR;
}

static struct metric compare_rates(const struct counts counts[RUNS], double unit, double risk) {
    const struct counts *old = &counts[RUN_OLD];
    const struct counts *new = &counts[RUN_NEW];
    if (old->total_exposure <= 0 || new->total_exposure <= 0)
        return (struct metric){.change = CHANGE_UNKNOWN};
    double all_events = old->total_events + new->total_events;
    double pooled = fmin(burstiness(variance(old) + variance(new), all_events), MOST_BURSTINESS);
    struct metric metric = {CHANGE_UNCLEAR, .burstiness = pooled};
    for (enum run run = 0; run < RUNS; run++) {
        double events = counts[run].total_events;
        double burst = events > 0 ? fmin(burstiness(variance(&counts[run]), events), MOST_BURSTINESS) : pooled;
        metric.events[run] = (uint64_t)events;
        metric.runs[run] = scaled(count_estimate(events / burst), burst * unit / counts[run].total_exposure);
    }
    if (all_events > 0) {
        metric.has_ratio = true;
        metric.ratio =
            scaled(ratio_estimate(old->total_events / metric.burstiness, new->total_events / metric.burstiness, risk),
                   old->total_exposure / new->total_exposure);
        metric.change = change_of(metric.ratio, 1);
    }
    return metric;
}

static uint64_t frames_from_bin(const struct distribution *intervals, size_t first_bin) {
    uint64_t frames = 0;
    for (size_t page = first_bin / PAGE_BINS; page < DISTRIBUTION_PAGES; page++)
        for (size_t bin = page * PAGE_BINS; intervals->pages[page] && bin < (page + 1) * PAGE_BINS; bin++)
            frames += bin >= first_bin ? distribution_bin(intervals, bin) : 0;
    return frames;
}

/* Of the frames that take longer than the share `tail` of all. The bin at the edge may hold most of the frames, so it
 * is tried on both sides. */
static double tail_burstiness(const struct series *series, const struct distribution *all, double tail) {
    size_t edge = DISTRIBUTION_BINS;
    for (double frames = 0; edge > 0 && frames < tail * (double)all->count;)
        frames += (double)distribution_bin(all, --edge);
    double most = 1;
    for (size_t bin = edge; bin <= edge + 1; bin++) {
        struct counts counts = counts_for(series);
        ARRAY_EACH (block, series->blocks)
            add_count(&counts, (double)frames_from_bin(&block->intervals, bin), (double)block->intervals.count);
        double share = counts.total_events / counts.total_exposure;
        most = fmax(most, burstiness(variance(&counts), counts.total_events * (1 - share)));
    }
    return most;
}

/* Woodruff's interval: one for the share of frames in the tail, read back through the distribution. */
static struct estimate percentile_estimate(const struct distribution *all, double tail, double burst) {
    double margin = NORMAL_95 * sqrt(burst * tail * (1 - tail) / (double)all->count);
    struct estimate ns = {distribution_percentile_ns(all, 100 * (1 - tail)), 0, INFINITY};
    if (tail + margin < 1)
        ns.low = distribution_percentile_ns(all, 100 * (1 - tail - margin));
    if (margin < tail)
        ns.high = distribution_percentile_ns(all, 100 * (1 - tail + margin));
    return scaled(ns, to_ms(1));
}

static struct metric compare_percentiles(const struct series *const series[RUNS], const struct block sums[RUNS],
                                         double tail) {
    struct metric metric = {CHANGE_UNCLEAR, .burstiness = 1};
    for (enum run run = 0; run < RUNS; run++) {
        if (tail * (double)sums[run].intervals.count < LEAST_TAIL_FRAMES)
            return (struct metric){.change = CHANGE_UNKNOWN};
        /* A run that happened to have no burst would otherwise look surer than it is. */
        metric.burstiness = fmax(metric.burstiness, tail_burstiness(series[run], &sums[run].intervals, tail));
    }
    for (enum run run = 0; run < RUNS; run++)
        metric.runs[run] = percentile_estimate(&sums[run].intervals, tail, metric.burstiness);
    const struct estimate *old = &metric.runs[RUN_OLD];
    const struct estimate *new = &metric.runs[RUN_NEW];
    if (old->value > 0) {
        metric.has_ratio = true;
        metric.ratio = (struct estimate){new->value / old->value, new->low / old->high,
                                         old->low > 0 ? new->high / old->low : INFINITY};
        metric.change = change_of(metric.ratio, PERCENTILE_TOLERANCE);
    }
    return metric;
}

void compare_series(const struct series *const series[RUNS], size_t streams, struct metric metrics[METRICS]) {
    static const double TAILS[METRICS] = {
        [METRIC_P50] = 0.5, [METRIC_P95] = 0.05, [METRIC_P99] = 0.01, [METRIC_P999] = 0.001};
    struct counts late[RUNS];
    struct counts freezes[RUNS];
    struct block sums[RUNS];
    for (enum run run = 0; run < RUNS; run++) {
        late[run] = freezes[run] = counts_for(series[run]);
        sums[run] = series_sum(series[run]);
        /* A freeze's own time is no time in which another could start, so blocks are weighed by their frames. */
        double frame_hours =
            to_seconds(sums[run].intervals.total_ns) / 3600 / fmax((double)sums[run].intervals.count, 1);
        ARRAY_EACH (block, series[run]->blocks) {
            add_count(&late[run], (double)block->late_frames, (double)block->timed_frames);
            add_count(&freezes[run], (double)block->freezes, (double)block->intervals.count * frame_hours);
        }
    }
    metrics[METRIC_LATE] = compare_rates(late, 100, LATE_RISK / (double)streams);
    metrics[METRIC_FREEZES] = compare_rates(freezes, 1, FREEZE_RISK / (double)streams);
    for (enum metric_kind kind = METRIC_P50; kind < METRICS; kind++)
        metrics[kind] = compare_percentiles(series, sums, TAILS[kind]);
    for (enum run run = 0; run < RUNS; run++) {
        metrics[METRIC_LATE].runs[run].high = fmin(metrics[METRIC_LATE].runs[run].high, 100);
        distribution_free(&sums[run].intervals);
    }
}

static int64_t from_seconds(double seconds) {
    return (int64_t)fmin(seconds * 1e9 + 0.5, (double)TIME_MAX);
}

/* A z test of the two shares. A sum of hitches varies by at least the sum of their squares, as a compound Poisson sum
 * does, so one long freeze proves as little as one short one. Bursts add to that. */
struct time_lost compare_time_lost(const struct series *const series[RUNS], const int64_t hang_ns[RUNS]) {
    static const double LEAST_DEVIATIONS = 2.33; /* a risk of 1% each way */
    struct time_lost result = {CHANGE_UNCLEAR, .lost_ns = {0}};
    double shares[RUNS];
    double share_variance = 0;
    for (enum run run = 0; run < RUNS; run++) {
        struct counts counts = counts_for(series[run]);
        double hang_s = to_seconds(hang_ns[run]);
        double squares = 0;
        ARRAY_EACH (block, series[run]->blocks) {
            add_count(&counts, block->lost_s, to_seconds(block->intervals.total_ns) + to_seconds(block->rest_ns));
            squares += block->lost_squares;
        }
        if (counts.total_exposure <= 0)
            return (struct time_lost){.change = CHANGE_UNKNOWN};
        double duration_s = counts.total_exposure + hang_s;
        result.lost_ns[run] = from_seconds(counts.total_events + hang_s);
        result.duration_ns[run] = from_seconds(duration_s);
        shares[run] = (counts.total_events + hang_s) / duration_s;
        share_variance += (fmax(squares, variance(&counts)) + hang_s * hang_s) / (duration_s * duration_s);
    }
    /* The run that lost less may only have been too short to meet the other's hitches. */
    enum run worse = shares[RUN_NEW] > shares[RUN_OLD] ? RUN_NEW : RUN_OLD;
    enum run better = worse == RUN_NEW ? RUN_OLD : RUN_NEW;
    share_variance *= fmax((double)result.duration_ns[worse] / (double)result.duration_ns[better], 1);
    if (shares[worse] - shares[better] > LEAST_DEVIATIONS * sqrt(share_variance))
        result.change = worse == RUN_NEW ? CHANGE_WORSE : CHANGE_BETTER;
    return result;
}

double time_lost_ratio(const struct time_lost *time_lost) {
    if (!time_lost->lost_ns[RUN_OLD])
        return time_lost->lost_ns[RUN_NEW] ? INFINITY : 1;
    return (double)time_lost->lost_ns[RUN_NEW] / (double)time_lost->duration_ns[RUN_NEW] /
           ((double)time_lost->lost_ns[RUN_OLD] / (double)time_lost->duration_ns[RUN_OLD]);
}

static bool is_near_one(double ratio) {
    return fabs(ratio - 1) < 0.05;
}

bool metric_is_same(const struct metric *metric) {
    return !metric->has_ratio || metric->is_negligible || is_near_one(metric->ratio.value);
}

bool time_lost_is_same(const struct time_lost *time_lost) {
    return is_near_one(time_lost_ratio(time_lost));
}
