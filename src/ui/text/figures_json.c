#include "ui/text/figures_json.h"

static json_t *percent_json(uint64_t part, uint64_t whole) {
    return whole ? json_real(100 * (double)part / (double)whole) : json_null();
}

static json_t *ops_json(const struct totals *totals) {
    json_t *all = json_object();
    ARRAY_EACH (op, totals->ops)
        json_object_set_new(all, op->name,
                            json_pack("{s:o, s:o, s:o, s:o, s:o, s:b}", "frames", json_count(op->frames), "late_frames",
                                      json_count(op->late_frames), "late_pct",
                                      percent_json(op->late_frames, op->frames), "freezes", json_count(op->freezes),
                                      "bytes", json_count(op->bytes), "stands_out", op_stands_out(totals, op)));
    return all;
}

json_t *shares_json(const struct trial *trial) {
    const struct totals *totals = trial->totals;
    json_t *shares =
        json_pack("{s:o, s:o, s:o, s:b, s:o, s:o}", "late_pct", percent_json(totals->late_frames, totals->timed_frames),
                  "early_pct", percent_json(totals->early_frames, totals->timed_frames), "freezes_per_hour",
                  totals->duration_ns ? json_real(totals_freezes_per_hour(totals)) : json_null(), "ran_ahead",
                  trial_ran_ahead(trial), "mean_lateness_ms",
                  totals->due_frames ? json_real(to_ms(totals->lateness_ns) / (double)totals->due_frames) : json_null(),
                  "ops", ops_json(totals));
    bool is_video = totals->due_frames || totals->dropped_frames;
    json_object_update_new(
        shares,
        json_pack("{s:o, s:o, s:o}", "past_due_pct", percent_json(totals->past_due_frames, totals->due_frames),
                  "dropped_pct", percent_json(totals->dropped_frames, is_video ? totals_video_frames(totals) : 0),
                  "worst_lateness_ms",
                  totals->worst_lateness_ns ? json_real(to_ms(totals->worst_lateness_ns)) : json_null()));
    return shares;
}

static json_t *percentiles_json(const struct distribution *distribution) {
    if (!distribution->count)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:f}", "p50", distribution_percentile_ns(distribution, 50) / 1e6, "p95",
                     distribution_percentile_ns(distribution, 95) / 1e6, "p99",
                     distribution_percentile_ns(distribution, 99) / 1e6, "max", to_ms(distribution->max_ns));
}

static json_t *lows_json(const struct totals *totals, enum pacing pacing, uint64_t one_in) {
    struct lows lows = distribution_lows(&totals->distributions[MEASURE_INTERVAL], one_in);
    if (!lows.known || pacing == PACING_SAMPLED)
        return json_null();
    return json_pack("{s:f, s:f, s:f, s:f}", "percentile_fps", 1e9 / lows.percentile_ns, "mean_of_worst_fps",
                     1e9 / lows.mean_of_worst_ns, "integral_fps", 1e9 / lows.integral_ns, "error_pct",
                     lows.exact ? 0 : DISTRIBUTION_ERROR_PCT);
}

json_t *timing_json(const struct totals *totals, enum pacing pacing) {
    json_t *timing = json_object();
    for (enum measure measure = 0; measure < MEASURES; measure++)
        json_object_set_new(timing, MEASURE_NAMES[measure], percentiles_json(&totals->distributions[measure]));
    json_object_set_new(timing, "gpu", percentiles_json(&totals->gpu));
    return json_pack("{s:o, s:{s:o, s:o}}", "timing_ms", timing, "lows", "1%", lows_json(totals, pacing, 100), "0.1%",
                     lows_json(totals, pacing, 1000));
}

json_t *pauses_json(const struct pause_totals *pauses, int64_t long_pause_ns) {
    enum { LEAST_GENERATIONS = 3 }; /* Python's, which readers of the stats file expect */
    json_t *counts = json_array();
    json_t *seconds = json_array();
    for (size_t index = 0; index < LEAST_GENERATIONS || index < pause_totals_generations(pauses); index++) {
        json_array_append_new(counts, json_count(pauses->counts[index]));
        json_array_append_new(seconds, json_real(to_seconds(pauses->times_ns[index])));
    }
    return json_pack("{s:f, s:o, s:o, s:f, s:o, s:f}", "threshold_ms", to_ms(long_pause_ns), "collections", counts,
                     "seconds", seconds, "max_ms", to_ms(pauses->max_ns), "long_pauses", json_count(pauses->long_count),
                     "long_seconds", to_seconds(pauses->long_ns));
}

static json_t *fact_json(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    /* A version such as 1.10 and a commit such as 12e4567 would be changed by parsing them as numbers. */
    bool is_plain_real = json_is_real(value) && !strpbrk(text, "eE") && text[strlen(text) - 1] != '0';
    if (json_is_boolean(value) || json_is_integer(value) || is_plain_real)
        return value;
    json_decref(value);
    return json_string(text);
}

json_t *facts_json(const struct report *report) {
    json_t *facts = json_object();
    ARRAY_EACH (fact, report->facts)
        json_object_set_new(facts, fact->key, fact_json(fact->value));
    return facts;
}
