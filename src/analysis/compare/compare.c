#include "analysis/compare/compare.h"

#include <math.h>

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
    for (struct metric *metric = pair->metrics + METRIC_P50; metric < pair->metrics + METRICS; metric++)
        if (metric->change != CHANGE_UNKNOWN &&
            fabs(metric->runs[RUN_NEW].value - metric->runs[RUN_OLD].value) < least_ms)
            metric->change = CHANGE_UNCLEAR;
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

static uint64_t freezes_of(const struct stream_report *stream) {
    uint64_t count = 0;
    for (size_t index = 0; stream && index < stream->hitches.count; index++)
        count += stream->hitches.items[index].class == FRAME_FREEZE || stream->hitches.items[index].class == FRAME_GAP;
    return count;
}

static bool freezes_for_new_cause(const struct stream_pair *pair) {
    ARRAY_EACH (hitch, pair->streams[RUN_NEW]->hitches) {
        if ((hitch->class != FRAME_FREEZE && hitch->class != FRAME_GAP) || !hitch->cause)
            continue;
        const struct cause_change *change = find_cause_change(&pair->causes, hitch->cause, RUN_NEW);
        if (change && change->status == CAUSE_NEW)
            return true;
    }
    return false;
}

static void find_hangs(const struct compared_run runs[RUNS], struct stream_pair *pair) {
    for (enum run run = 0; run < RUNS; run++)
        pair->hang_ns[run] = pair->streams[run] ? trial_of_stream(runs[run].report, pair->streams[run]).hang_ns : 0;
    pair->hung = pair->hang_ns[RUN_NEW] && !pair->hang_ns[RUN_OLD];
}

static enum answer join_answers(enum answer a, enum answer b) {
    if (a != b && a >= ANSWER_BETTER && b >= ANSWER_BETTER)
        return ANSWER_MIXED;
    return a > b ? a : b;
}

static enum answer answer_of_change(enum change change, bool is_same) {
    if (change == CHANGE_BETTER || change == CHANGE_WORSE)
        return change == CHANGE_BETTER ? ANSWER_BETTER : ANSWER_WORSE;
    return is_same ? ANSWER_SAME : ANSWER_UNCLEAR;
}

static bool pair_has_new_trouble(const struct stream_pair *pair) {
    return pair->has_new_freeze || pair->hang_ns[RUN_NEW];
}

bool comparison_has_new_trouble(const struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs)
        if (pair_has_new_trouble(pair))
            return true;
    return false;
}

static enum answer with_new_trouble(enum answer answer) {
    return answer == ANSWER_BETTER ? ANSWER_MIXED : answer == ANSWER_SAME ? ANSWER_UNCLEAR : answer;
}

static enum answer answer_of(const struct stream_pair *pair) {
    enum answer answer = answer_of_change(pair->time_lost.change, time_lost_is_same(&pair->time_lost));
    for (const struct metric *metric = pair->metrics; metric < pair->metrics + METRICS; metric++) {
        /* A longer run thins out the freezes of its start-up, which is no gain while more time is lost. */
        bool is_empty_gain = metric == &pair->metrics[METRIC_FREEZES] && metric->change == CHANGE_BETTER &&
                             time_lost_ratio(&pair->time_lost) > 1;
        answer = join_answers(answer, is_empty_gain ? ANSWER_UNCLEAR
                                                    : answer_of_change(metric->change, metric_is_same(metric)));
    }
    return pair_has_new_trouble(pair) ? with_new_trouble(answer) : answer;
}

static void find_answers(struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs) {
        pair->has_new_freeze = freezes_of(pair->streams[RUN_NEW]) > freezes_of(pair->streams[RUN_OLD]) ||
                               (!pair->obstacle && freezes_for_new_cause(pair));
        pair->answer = pair->obstacle ? ANSWER_NONE : answer_of(pair);
        comparison->answer = join_answers(comparison->answer, pair->answer);
    }
    if (comparison->outcome == OUTCOME_NO_VERDICT)
        comparison->answer = ANSWER_NONE;
    else if (comparison_has_new_trouble(comparison))
        comparison->answer = with_new_trouble(comparison->answer);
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
