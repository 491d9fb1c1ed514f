#include "ui/text/stats_json.h"

#include <math.h>

#include "analysis/compare/grade.h"
#include "analysis/frames/verdict.h"
#include "ui/text/figures_json.h"

static const char GIL_FACT[] = "binding_releases_gil";

/* The key of a measure in "histograms". */
static const char *stats_histogram_name(enum measure measure) {
    return measure == MEASURE_INTERVAL ? "interval_per_hold" : MEASURE_NAMES[measure];
}

static json_t *histograms_json(const struct tally *tally) {
    json_t *all = json_object();
    for (enum measure measure = 0; measure < MEASURES; measure++) {
        json_t *histogram = json_object();
        for (unsigned bucket = 0; bucket < TALLY_BUCKETS; bucket++) {
            char key[8];
            snprintf(key, sizeof key, "%u", bucket);
            if (tally->buckets[measure][bucket])
                json_object_set_new(histogram, key, json_count(tally->buckets[measure][bucket]));
        }
        json_object_set_new(all, stats_histogram_name(measure), histogram);
    }
    return all;
}

/* Readers subtract every member, so each is a number or an object of numbers. */
static json_t *stats_totals_json(const struct report *report) {
    const struct totals *totals = &report->tally.totals;
    uint64_t changes = 0;
    ARRAY_EACH (stream, report->streams)
        changes += stream_is_beside_picture(*stream) ? 0 : (*stream)->rate.change_count;
    json_t *object = totals_json(totals, PACING_FIXED);
    json_object_update_new(object, json_pack("{s:o, s:o, s:f, s:f}", "scroll_frames", json_count(totals->moving_frames),
                                             "rate_changes", json_count(changes), "steady_seconds",
                                             to_seconds(totals->steady_ns), "steady_due_seconds",
                                             to_seconds(totals->steady_due_ns)));
    return object;
}

/* In the words of the other totals, so that soak can grade either. */
static json_t *cycle_totals_json(const struct report *report) {
    uint64_t timed = 0, late = 0, overruns = 0;
    ARRAY_EACH (stream, report->streams) {
        if (!stream_has_cycles(*stream))
            continue;
        timed += (*stream)->totals.timed_frames;
        late += (*stream)->totals.late_frames;
        overruns += totals_overruns(&(*stream)->totals);
    }
    return json_pack("{s:o, s:o, s:o}", "timed_frames", json_count(timed), "late_frames", json_count(late), "overruns",
                     json_count(overruns));
}

json_t *stats_json(const struct report *report, const struct stats_heading *heading) {
    const struct stream_report *leader = report_leading_stream(report);
    double hz = leader ? round(leader->rate.refresh_hz * 100) / 100 : 0; /* scripts print it as it stands */
    json_t *info = facts_json(report);
    json_t *gil = json_object_get(info, GIL_FACT);
    json_t *object =
        json_pack("{s:i, s:I, s:f, s:f, s:f, s:b, s:f, s:f, s:o, s:f, s:O}", "version", STATS_VERSION, "pid",
                  (json_int_t)heading->pid, "started", heading->started, "updated", heading->updated, "every_seconds",
                  to_seconds(heading->every_ns), "ended", heading->ended, "bucket_ms", to_ms(TALLY_BUCKET_NS),
                  "freeze_seconds", to_seconds(FREEZE_NS), "measured_refresh_hz", json_rate(hz), "hang_seconds",
                  leader ? to_seconds(trial_of_stream(report, leader).hang_ns) : 0.0, GIL_FACT,
                  json_is_boolean(gil) ? gil : json_null());
    if (json_is_boolean(gil))
        json_object_del(info, GIL_FACT);
    if (!json_object_get(info, "pi_model"))
        json_object_set_new(info, "pi_model", heading->pi_model ? json_string(heading->pi_model) : json_null());
    json_object_set_new(object, "info", info);
    json_object_set_new(object, "totals", stats_totals_json(report));
    json_object_set_new(object, "cycle_totals", cycle_totals_json(report));
    json_object_set_new(object, "gc", pauses_json(&report->pauses, report->run.long_pause_ns));
    json_object_set_new(object, "histograms", histograms_json(&report->tally));
    return object;
}
