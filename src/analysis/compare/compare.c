#include "analysis/compare/compare.h"

#include <math.h>

#include "analysis/compare/answer.h"
#include "analysis/compare/grade.h"
#include "base/memory.h"

static struct series *series_for(struct map *all, uint32_t stream) {
    struct series *series = map_get_pointer(all, stream);
    if (!series) {
        series = allocate(sizeof *series);
        map_put_pointer(all, stream, series);
    }
    return series;
}

void compared_run_add(void *run, const struct stream_report *stream, const struct frame *frame) {
    series_add(series_for(&((struct compared_run *)run)->series, stream->id), frame);
}

void compared_run_add_picture(void *run, const struct stream_report *stream, const struct picture *picture) {
    series_add_picture(series_for(&((struct compared_run *)run)->screen_series, stream->id), picture);
}

static void free_all_series(struct map *all) {
    MAP_EACH (entry, *all) {
        series_free(map_entry_pointer(entry));
        free(map_entry_pointer(entry));
    }
    map_free(all);
}

void compared_run_free(struct compared_run *run) {
    gpu_series_free(&run->gpu_series);
    free_all_series(&run->series);
    free_all_series(&run->screen_series);
}

static bool is_wanted(const struct stream_report *stream, const char *name) {
    return stream->totals.frames && (!name || stream_answers_to(stream, name));
}

static bool is_same_kind(const struct stream_report *a, const struct stream_report *b) {
    return jd_stream_kind_of(a->source) == jd_stream_kind_of(b->source);
}

static struct stream_pair *pair_for(struct comparison *comparison, const struct stream_report *stream) {
    ARRAY_EACH (pair, comparison->pairs)
        if (!pair->streams[RUN_NEW] && !strcmp(pair->streams[RUN_OLD]->name, stream->name) &&
            is_same_kind(pair->streams[RUN_OLD], stream))
            return pair;
    return NULL;
}

/* Namesakes pair up in order of length. So do the two longest streams, if neither has a namesake: the program was
 * renamed, or recorded by another tool. */
static void pair_streams(struct comparison *comparison, const char *name) {
    ARRAY_EACH (stream, comparison->runs[RUN_OLD].report->streams)
        if (is_wanted(*stream, name))
            ARRAY_PUSH(comparison->pairs, (struct stream_pair){.streams = {*stream, NULL}});
    size_t old_count = comparison->pairs.count;
    size_t new_count = 0;
    bool longest_is_alone = false;
    ARRAY_EACH (stream, comparison->runs[RUN_NEW].report->streams) {
        if (!is_wanted(*stream, name))
            continue;
        struct stream_pair *pair = pair_for(comparison, *stream);
        if (pair)
            pair->streams[RUN_NEW] = *stream;
        else
            ARRAY_PUSH(comparison->pairs, (struct stream_pair){.streams = {NULL, *stream}});
        longest_is_alone |= !new_count++ && !pair;
    }
    if (longest_is_alone && old_count && !comparison->pairs.items[0].streams[RUN_NEW] &&
        is_same_kind(comparison->pairs.items[0].streams[RUN_OLD],
                     comparison->pairs.items[old_count].streams[RUN_NEW])) {
        comparison->pairs.items[0].streams[RUN_NEW] = comparison->pairs.items[old_count].streams[RUN_NEW];
        ARRAY_REMOVE(comparison->pairs, old_count, 1);
    }
}

static enum obstacle obstacle_in(const struct compared_run *run, const struct stream_report *stream) {
    if (!stream)
        return OBSTACLE_MISSING;
    if (stream->rate.pacing == PACING_SAMPLED)
        return OBSTACLE_SAMPLED;
    const struct series *series = map_get_pointer(&run->series, stream->id);
    uint64_t frames = 0;
    for (size_t index = 0; series && index < series->blocks.count; index++)
        frames += series->blocks.items[index].timed_frames;
    return frames < COMPARE_LEAST_FRAMES ? OBSTACLE_TOO_FEW : OBSTACLE_NONE;
}

/* A few microseconds of wake-up latency differ from run to run, and matter only beside the period. */
static void ignore_trifles(struct stream_pair *pair) {
    double least_ms = 1e3 / fmax(pair->streams[RUN_OLD]->rate.refresh_hz, 1e-3) / 20;
    for (struct metric *metric = pair->metrics + METRIC_P50; metric < pair->metrics + METRICS; metric++) {
        metric->is_negligible = metric->change != CHANGE_UNKNOWN &&
                                fabs(metric->runs[RUN_NEW].value - metric->runs[RUN_OLD].value) < least_ms;
        if (metric->is_negligible)
            metric->change = CHANGE_UNCLEAR;
    }
}

static bool is_beside_picture(const struct stream_pair *pair) {
    return stream_is_beside_picture(pair->streams[pair->streams[RUN_OLD] ? RUN_OLD : RUN_NEW]);
}

static void compare_screens(const struct compared_run runs[RUNS], struct stream_pair *pair, size_t comparable) {
    const struct series *series[RUNS];
    for (enum run run = 0; run < RUNS; run++) {
        series[run] = map_get_pointer(&runs[run].screen_series, pair->streams[run]->id);
        if (!series[run] || pair->streams[run]->screen.distributions[SCREEN_ON_SCREEN].count < COMPARE_LEAST_FRAMES)
            return;
    }
    pair->has_screen = true;
    compare_series(series, comparable, pair->screen_metrics);
    pair->screen_metrics[METRIC_FREEZES] = (struct metric){.change = CHANGE_UNKNOWN};
    for (enum metric_kind kind = 0; kind < METRICS; kind++)
        pair->is_worse |= runs[RUN_NEW].screen_counts && pair->screen_metrics[kind].change == CHANGE_WORSE;
}

static void compare_pair(const struct compared_run runs[RUNS], struct stream_pair *pair, size_t comparable) {
    const struct series *series[RUNS];
    for (enum run run = 0; run < RUNS; run++)
        series[run] = map_get_pointer(&runs[run].series, pair->streams[run]->id);
    compare_series(series, comparable, pair->metrics);
    if (stream_has_cycles(pair->streams[RUN_OLD]))
        ignore_trifles(pair);
    pair->time_lost = compare_time_lost(series, pair->hang_ns);
    compare_screens(runs, pair, comparable);
    for (enum metric_kind kind = 0; kind < METRICS; kind++)
        pair->is_worse |= pair->metrics[kind].change == CHANGE_WORSE;
    if (!runs[RUN_OLD].report->is_log && !runs[RUN_NEW].report->is_log)
        pair->causes = compare_causes(pair->streams, fmax(pair->metrics[METRIC_LATE].burstiness, 1));
}

static void find_hangs(const struct compared_run runs[RUNS], struct stream_pair *pair) {
    for (enum run run = 0; run < RUNS; run++)
        pair->hang_ns[run] = pair->streams[run] ? trial_of_stream(runs[run].report, pair->streams[run]).hang_ns : 0;
    pair->hung = pair->hang_ns[RUN_NEW] && !pair->hang_ns[RUN_OLD];
}

struct comparison compare_runs(const struct compared_run runs[RUNS], const char *stream_name) {
    struct comparison comparison = {.runs = runs};
    pair_streams(&comparison, stream_name);
    size_t comparable = 0;
    ARRAY_EACH (pair, comparison.pairs) {
        for (enum run run = 0; run < RUNS && !pair->obstacle; run++) {
            pair->obstacle = obstacle_in(&runs[run], pair->streams[run]);
            pair->obstacle_run = run;
        }
        pair->is_left_out = is_beside_picture(pair) && !is_beside_picture(comparison.pairs.items);
        comparable += !pair->obstacle && !pair->is_left_out;
        find_hangs(runs, pair);
    }
    if (!comparison.pairs.count || comparison.pairs.items[0].obstacle)
        comparison.outcome = OUTCOME_NO_VERDICT;
    ARRAY_EACH (pair, comparison.pairs) {
        if (!pair->obstacle)
            compare_pair(runs, pair, comparable ? comparable : 1);
        if (!pair->obstacle)
            pair->gpu = compare_gpu_times(&runs[RUN_OLD].gpu_series, pair->streams[RUN_OLD]->id,
                                          &runs[RUN_NEW].gpu_series, pair->streams[RUN_NEW]->id);
        if (pair->is_worse && !pair->is_left_out)
            comparison.outcome = OUTCOME_WORSE;
    }
    find_answers(&comparison);
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs)
        ARRAY_FREE(pair->causes);
    ARRAY_FREE(comparison->pairs);
}
