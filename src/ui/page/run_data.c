#include "analysis/stream_pace.h"
#include "base/units.h"
#include "ui/page/data.h"
#include "ui/text/cause_table.h"
#include "ui/text/cycles_text.h"
#include "ui/text/figures_json.h"
#include "ui/text/findings.h"
#include "ui/text/fixes.h"
#include "ui/text/gpu_text.h"
#include "ui/text/marks_text.h"
#include "ui/text/screen_text.h"
#include "ui/text/sentence.h"
#include "ui/text/sound_text.h"
#include "ui/text/statistics.h"
#include "ui/text/text.h"
#include "ui/text/text_figures.h"

enum { MOST_STALLS = 20, CAUSES_IN_TEXT = 15 };

static json_t *hitch_sum_data(const struct report *report, const struct hitch_sum *hitches) {
    if (!hitches->frames)
        return json_null();
    return json_pack("{s:o, s:I, s:s}", "frames", json_count(hitches->frames), "lost_ns", (json_int_t)hitches->lost_ns,
                     "when", when_words(report, hitches).text);
}

static json_t *causes_data(struct tables *tables, const struct report *report, const struct stream_report *stream) {
    json_t *causes = json_array();
    ARRAY_EACH (group, stream->groups) {
        json_t *cause = cause_data(tables, &group->cause);
        json_object_update_new(cause, json_pack("{s:o, s:o, s:I}", "sentence", CAPTURED(print_group, group), "frames",
                                                json_count(group->frames), "lost_ns", (json_int_t)group->lost_ns));
        json_object_update_new(cause, group_outlook_json(stream, group));
        json_object_update_new(cause, json_pack("{s:o, s:o, s:o}", "worst_frame", json_count(group->worst_frame),
                                                "play", hitch_sum_data(report, &group->play), "loading",
                                                hitch_sum_data(report, &group->loading)));
        json_array_append_new(causes, cause);
    }
    return causes;
}

/* For each hitch in the graph, its cause's rank from 1, or 0 if it has none. */
static json_t *hitch_causes_data(const struct stream_report *stream, uint64_t last_number) {
    struct map ranks = {0};
    ARRAY_EACH (group, stream->groups)
        map_put(&ranks, group->id, (uint64_t)(group - stream->groups.items) + 1);
    byte_array bytes = {0};
    ARRAY_EACH (hitch, stream->hitches)
        if (stream->groups.count && hitch->number <= last_number)
            push_varint(&bytes, map_get(&ranks, hitch->group));
    json_t *text = base64_json(bytes.items, bytes.count);
    ARRAY_FREE(bytes);
    map_free(&ranks);
    return text;
}

static json_t *stalls_data(const struct report *report, const struct stream_report *stream) {
    json_t *stalls = json_array();
    size_t count = 0;
    /* The last ones, since that which ended the run matters most. */
    for (size_t index = report->stalls.count; index--;) {
        const struct stall *stall = &report->stalls.items[index];
        if (stall->stream == stream->id && count++ < MOST_STALLS)
            json_array_insert_new(stalls, 0,
                                  json_pack("{s:I, s:I, s:b, s:o}", "at_ns",
                                            (json_int_t)max_ns(stall->start_ns - report->start_ns, 0), "ns",
                                            (json_int_t)(stall->end_ns - stall->start_ns), "ended", stall->ended,
                                            "dump", CAPTURED(print_stall, stream, stall)));
    }
    return json_pack("{s:o, s:o}", "stalls", stalls, "stalls_left_out", json_count(count - json_array_size(stalls)));
}

static json_t *video_data(const struct totals *totals) {
    if (!totals->due_frames && !totals->dropped_frames)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:f}", "due", json_count(totals->due_frames), "past_due",
                     json_count(totals->past_due_frames), "dropped", json_count(totals->dropped_frames), "worst_ms",
                     to_ms(totals->worst_lateness_ns));
}

static void print_pace_remark(const struct printer *printer, const struct stream_report *stream) {
    if (stream_has_cycles(stream) || !stream_pace_of(stream).set_by)
        return;
    print(printer, PLAIN, "Its pace is ");
    print_pace(printer, stream);
    print(printer, PLAIN, ".");
}

static void print_gpu_remark(const struct printer *printer, const struct stream_report *stream) {
    if (stream_has_cycles(stream) || !gpu_usage_is_known(&stream->gpu_usage))
        return;
    print(printer, PLAIN, "GPU: ");
    print_gpu_usage(printer, stream);
    print(printer, PLAIN, ".");
}

static json_t *remarks_data(const struct stream_report *stream) {
    return json_pack("[o, o, o]", CAPTURED(print_pace_remark, stream), CAPTURED(print_gpu_remark, stream),
                     CAPTURED(print_xruns, stream));
}

static json_t *series_data(const struct page_stream *stream) {
    static const char *const KEYS[SERIES_KINDS] = {"gpu", "pictures", "xruns", "video", "cycles"};
    json_t *object = json_object();
    for (enum series_kind kind = 0; kind < SERIES_KINDS; kind++) {
        const struct page_series *series = &stream->series[kind];
        json_object_set_new(
            object, KEYS[kind],
            json_pack("[o, o]", json_count(series->count), base64_json(series->bytes.items, series->bytes.count)));
    }
    return object;
}

static json_t *figures_data(const struct report *report, const struct stream_report *stream) {
    const struct totals *totals = &stream->totals;
    struct trial trial = trial_of_stream(report, stream);
    int64_t lost_ns = 0;
    ARRAY_EACH (hitch, stream->hitches)
        lost_ns = min_ns(lost_ns + hitch_lost_ns(hitch), TIME_MAX);
    json_t *figures =
        json_pack("{s:I, s:o, s:I, s:o, s:b, s:o}", "lost_ns", (json_int_t)lost_ns, "hitch_count",
                  json_count(stream->hitches.count), "duration_ns", (json_int_t)totals->duration_ns, "average_fps",
                  json_rate(totals_average_fps(totals)), "sampled", stream->rate.pacing == PACING_SAMPLED,
                  "unusual_counters", unusual_counters_json(&report->statistics, stream->id));
    json_object_update_new(figures, json_pack("{s:s, s:o, s:o, s:o}", "kind", stream_kind_name(stream), "cycles",
                                              cycles_json(stream), "display", screen_json(&stream->screen), "video",
                                              video_data(totals)));
    json_object_update_new(figures, shares_json(&trial));
    json_object_update_new(figures, timing_json(totals, stream->rate.pacing));
    return figures;
}

static json_t *stream_data(struct tables *tables, const struct page_run *run, const struct stream_report *stream) {
    static const struct page_stream NO_FRAMES;
    const struct report *report = run->report;
    const struct page_stream *collected = map_get_pointer(&run->streams, stream->id);
    collected = collected ? collected : &NO_FRAMES;
    json_t *details = json_array();
    ARRAY_EACH (detail, run->hitches)
        if ((*detail)->stream == stream->id)
            json_array_append_new(details, detail_data(tables, report, *detail));
    const struct detail *typical = typical_frame(collected);
    json_t *object = json_pack(
        "{s:o, s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name", CAPTURED(print_stream_name, report, stream),
        "verdict", CAPTURED(print_stream_verdict, report, stream), "start_ns",
        (json_int_t)max_ns(collected->start_ns - report->start_ns, 0), "frame_count",
        json_count(collected->frame_count), "frames_left_out", json_count(collected->frames_left_out), "frames",
        base64_json(collected->frames.items, collected->frames.count), "hitch_causes",
        hitch_causes_data(stream, collected->number), "causes", causes_data(tables, report, stream), "details", details,
        "typical", typical ? detail_data(tables, report, typical) : json_null());
    json_object_set_new(object, "pid", json_count(stream->pid));
    json_object_set_new(object, "remarks", remarks_data(stream));
    json_object_set_new(object, "series", series_data(collected));
    json_object_set_new(object, "after_fixes", stream->fixes.count ? CAPTURED(print_after_fixes, stream) : json_null());
    json_object_update_new(object, stream_outlook_json(stream));
    json_object_update_new(object, figures_data(report, stream));
    json_object_update_new(object, stalls_data(report, stream));
    return object;
}

static json_t *facts_data(const struct report *report) {
    json_t *facts = json_array();
    ARRAY_EACH (fact, report->facts)
        json_array_append_new(facts, json_pack("[s, s]", fact->key, fact->value));
    return facts;
}

json_t *run_data(struct tables *tables, const struct page_run *run) {
    const struct report *report = run->report;
    json_t *streams = json_array();
    size_t count = 0;
    ARRAY_EACH (stream, report->streams) {
        if (!(*stream)->totals.frames || count++ >= PAGE_MOST_STREAMS)
            continue;
        json_t *data = stream_data(tables, run, *stream);
        json_object_set_new(data, "index", json_integer(stream - report->streams.items));
        json_array_append_new(streams, data);
    }
    struct text_options options = {.most_causes = CAUSES_IN_TEXT};
    json_t *object = json_pack(
        "{s:o, s:s, s:s?, s:f, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
        CAPTURED(print, PLAIN, "%s", base_name(run->name)), "command", report->run.command, "log_format",
        report->is_log ? report->log.format : NULL, "unix_ms", (double)report->run.unix_ns / 1e6, "from_ns",
        (json_int_t)report->from_ns, "to_ns", (json_int_t)report->to_ns, "streams", streams, "streams_left_out",
        json_count(count - json_array_size(streams)), "caveats", CAPTURED(print_caveats, report), "evidence",
        report->is_log ? json_string("") : CAPTURED(print_evidence, report), "text",
        CAPTURED(print_report, report, &options), "zones", zones_json(&report->statistics), "facts", facts_data(report),
        "flame", flame_data(tables, &report->profile), "frame", json_count(run->inner.frame_number));
    json_object_update_new(object, json_pack("{s:I, s:o, s:o, s:o}", "start_ns", (json_int_t)report->start_ns,
                                             "findings", findings_json(report), "marks", marks_json(report),
                                             "mark_count", json_count(report->marks.count)));
    return object;
}
