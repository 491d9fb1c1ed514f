#include "analysis/compare/compare.h"

#include <math.h>

#include "analysis/compare/grade.h"
#include "base/memory.h"

void compared_run_add(void *context, const struct stream_report *stream, const struct frame *frame) {
    struct compared_run *run = context;
    struct series *series = map_get_pointer(&run->series, stream->id);
    if (!series) {
        series = allocate(sizeof *series);
        map_put_pointer(&run->series, stream->id, series);
    }
    series_add(series, frame);
}

void compared_run_free(struct compared_run *run) {
    MAP_EACH (entry, run->series) {
        series_free(map_entry_pointer(entry));
        free(map_entry_pointer(entry));
    }
    map_free(&run->series);
}

static bool is_wanted(const struct stream_report *stream, const char *name) {
    return stream->totals.frames && (!name || !strcmp(stream->name, name));
}

static struct stream_pair *pair_for(struct comparison *comparison, const char *name) {
    ARRAY_EACH (pair, comparison->pairs)
        if (!pair->streams[RUN_NEW] && !strcmp(pair->streams[RUN_OLD]->name, name))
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
        struct stream_pair *pair = pair_for(comparison, (*stream)->name);
        if (pair)
            pair->streams[RUN_NEW] = *stream;
        else
            ARRAY_PUSH(comparison->pairs, (struct stream_pair){.streams = {NULL, *stream}});
        longest_is_alone |= !new_count++ && !pair;
    }
    if (longest_is_alone && old_count && !comparison->pairs.items[0].streams[RUN_NEW]) {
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

static void compare_pair(const struct compared_run runs[RUNS], struct stream_pair *pair, size_t comparable) {
    const struct series *series[RUNS];
    bool hung[RUNS];
    for (enum run run = 0; run < RUNS; run++) {
        series[run] = map_get_pointer(&runs[run].series, pair->streams[run]->id);
        hung[run] = trial_of_stream(runs[run].report, pair->streams[run]).hang_ns > 0;
    }
    compare_series(series, comparable, pair->metrics);
    pair->hung = hung[RUN_NEW] && !hung[RUN_OLD];
    for (enum metric_kind kind = 0; kind < METRICS; kind++)
        pair->is_worse |= pair->metrics[kind].change == CHANGE_WORSE;
    if (!runs[RUN_OLD].report->is_log && !runs[RUN_NEW].report->is_log)
        pair->causes = compare_causes(pair->streams, fmax(pair->metrics[METRIC_LATE].burstiness, 1));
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
        comparable += !pair->obstacle;
    }
    if (!comparison.pairs.count || comparison.pairs.items[0].obstacle)
        comparison.outcome = OUTCOME_NO_VERDICT;
    ARRAY_EACH (pair, comparison.pairs) {
        if (!pair->obstacle)
            compare_pair(runs, pair, comparable);
        if (pair->is_worse)
            comparison.outcome = OUTCOME_WORSE;
    }
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    ARRAY_EACH (pair, comparison->pairs)
        ARRAY_FREE(pair->causes);
    ARRAY_FREE(comparison->pairs);
}
