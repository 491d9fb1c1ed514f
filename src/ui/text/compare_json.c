#include "ui/text/compare_json.h"

#include <math.h>

#include "ui/text/compare_text.h"
#include "ui/text/log_json.h"

enum { SCHEMA = 1 };

static const char *const RUN_KEYS[RUNS] = {"old", "new"};
static const char *const ANSWERS[] = {"none", "same", "unclear", "better", "worse", "mixed"};
static const char *const CHANGES[] = {
    [CHANGE_UNCLEAR] = "unclear", [CHANGE_BETTER] = "better", [CHANGE_WORSE] = "worse"};

static json_t *finite_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *estimate_json(struct estimate estimate) {
    return json_pack("{s:o, s:o, s:o}", "value", finite_or_null(estimate.value), "low", finite_or_null(estimate.low),
                     "high", finite_or_null(estimate.high));
}

static json_t *metrics_json(const struct metric metrics[METRICS]) {
    static const char *const KEYS[METRICS] = {"late_pct", "freezes_per_hour", "p50_ms", "p95_ms", "p99_ms", "p99.9_ms"};
    json_t *all = json_object();
    for (enum metric_kind kind = 0; kind < METRICS; kind++) {
        const struct metric *metric = &metrics[kind];
        if (metric->change == CHANGE_UNKNOWN) {
            json_object_set_new(all, KEYS[kind], json_null());
            continue;
        }
        json_t *object =
            json_pack("{s:s, s:b, s:o, s:f}", "change", CHANGES[metric->change], "same",
                      metric->change == CHANGE_UNCLEAR && metric_is_same(metric), "ratio",
                      metric->has_ratio ? estimate_json(metric->ratio) : json_null(), "burstiness", metric->burstiness);
        for (enum run run = 0; run < RUNS; run++) {
            json_t *estimate = estimate_json(metric->runs[run]);
            if (kind < METRIC_P50)
                json_object_set_new(estimate, "count", json_count(metric->events[run]));
            json_object_set_new(object, RUN_KEYS[run], estimate);
        }
        json_object_set_new(all, KEYS[kind], object);
    }
    return all;
}

static json_t *screen_metrics_json(const struct stream_pair *pair) {
    if (!pair->has_screen)
        return json_null();
    json_t *all = metrics_json(pair->screen_metrics);
    json_object_set(all, "held_pct", json_object_get(all, "late_pct"));
    json_object_del(all, "late_pct");
    json_object_del(all, "freezes_per_hour");
    return all;
}

static json_t *gpu_json(const struct gpu_change *gpu) {
    if (gpu->median.change == CHANGE_UNKNOWN)
        return json_null();
    json_t *all = metrics_json((struct metric[METRICS]){[METRIC_P50] = gpu->median, [METRIC_P99] = gpu->p99});
    json_t *kept =
        json_pack("{s:O, s:O}", "p50_ms", json_object_get(all, "p50_ms"), "p99_ms", json_object_get(all, "p99_ms"));
    json_decref(all);
    return kept;
}

static json_t *causes_json(const cause_changes *causes) {
    static const char *const STATUSES[] = {"new", "grown", "gone", "kept"};
    json_t *all = json_array();
    ARRAY_EACH (change, *causes) {
        struct cause cause = cause_change_example(change);
        json_t *object = json_pack("{s:s, s:o}", "status", STATUSES[change->status], "cause", cause_json(&cause));
        for (enum run run = 0; run < RUNS; run++)
            json_object_set_new(object, RUN_KEYS[run],
                                json_pack("{s:o, s:I}", "frames", json_count(change->frames[run]), "lost_ns",
                                          (json_int_t)change->lost_ns[run]));
        json_array_append_new(all, object);
    }
    return all;
}

static json_t *stream_json(const struct stream_report *stream) {
    if (!stream)
        return json_null();
    return json_pack("{s:s, s:s, s:o, s:o}", "name", stream->name, "kind", stream_kind_name(stream), "frames",
                     json_count(stream->totals.frames - stream->frames_dropped), "refresh_hz",
                     json_rate(stream->rate.refresh_hz));
}

static json_t *pair_json(const struct stream_pair *pair) {
    static const char *const OBSTACLES[] = {NULL, "missing", "sampled", "too_few_frames"};
    return json_pack("{s:o, s:o, s:s?, s:b, s:b, s:b, s:o, s:o, s:o}", "old", stream_json(pair->streams[RUN_OLD]),
                     "new", stream_json(pair->streams[RUN_NEW]), "not_compared", OBSTACLES[pair->obstacle], "worse",
                     pair->is_worse, "in_verdict", !pair->is_left_out, "ended_in_stall", pair->hung, "metrics",
                     metrics_json(pair->metrics), "screen", screen_metrics_json(pair), "causes",
                     causes_json(&pair->causes));
}

static json_t *pair_with_answer_json(const struct stream_pair *pair) {
    const struct time_lost *time_lost = &pair->time_lost;
    json_t *object = pair_json(pair);
    json_object_set_new(object, "gpu", gpu_json(&pair->gpu));
    json_object_update_new(object, json_pack("{s:s, s:b, s:s?}", "answer", ANSWERS[pair->answer], "new_freezes",
                                             pair->has_new_freeze, "time_lost_change", CHANGES[time_lost->change]));
    for (enum run run = 0; run < RUNS && time_lost->change != CHANGE_UNKNOWN; run++)
        json_object_update_new(json_object_get(object, RUN_KEYS[run]),
                               json_pack("{s:I, s:I, s:I}", "lost_ns", (json_int_t)time_lost->lost_ns[run],
                                         "duration_ns", (json_int_t)time_lost->duration_ns[run], "hang_ns",
                                         (json_int_t)pair->hang_ns[run]));
    return object;
}

static json_t *answer_json(const struct comparison *comparison) {
    static const char *const TONES[STYLE_COUNT] = {
        [PLAIN] = "plain", [GOOD] = "good", [BAD] = "bad", [WARNING] = "warning"};
    struct text_buffer buffer;
    print_comparison_answer(text_buffer_open(&buffer), comparison);
    char *text = text_buffer_close(&buffer);
    json_t *object = json_pack("{s:s, s:s, s:s}", "answer", ANSWERS[comparison->answer], "tone",
                               TONES[comparison_style(comparison)], "text", text);
    free(text);
    return object;
}

json_t *comparison_json(const struct comparison *comparison) {
    static const char *const VERDICTS[] = {"not_worse", "worse", "none"};
    json_t *streams = json_array();
    ARRAY_EACH (pair, comparison->pairs)
        json_array_append_new(streams, pair_with_answer_json(pair));
    json_t *object = json_pack("{s:i, s:s, s:o, s:o, s:o}", "schema", SCHEMA, "verdict", VERDICTS[comparison->outcome],
                               "old_log", log_json(comparison->runs[RUN_OLD].report), "new_log",
                               log_json(comparison->runs[RUN_NEW].report), "streams", streams);
    json_object_update_new(object, answer_json(comparison));
    return object;
}
