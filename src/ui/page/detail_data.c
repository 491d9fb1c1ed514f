#include "base/units.h"
#include "ui/page/data.h"
#include "ui/text/outsider_text.h"
#include "ui/text/sentence.h"
#include "ui/text/trace_text.h"

enum { MOST_TRACE_BYTES = 8192 };

json_t *cause_data(struct tables *tables, const struct cause *cause) {
    json_t *via = json_array();
    for (const struct via_step *step = cause->via; step < cause->via + cause->via_count; step++)
        json_array_append_new(via, json_pack("{s:o, s:I}", "thread", CAPTURED(print_thread_group, &step->thread_group),
                                             "stack", stack_place(tables, step->stack)));
    return json_pack("{s:o, s:s?, s:o, s:s, s:I, s:I, s:I, s:o, s:s?, s:I}", "sentence", CAPTURED(print_cause, cause),
                     "advice", cause_advice(cause), "thread", CAPTURED(print_thread_group, &cause->thread_group),
                     "kind", kind_label(cause->kind, cause->state), "excess_ns", (json_int_t)cause->excess_ns, "stack",
                     stack_place(tables, cause->stack), "kernel_stack", stack_place(tables, cause->kernel_stack), "via",
                     via, "peer", cause->peer.process, "peer_stack", stack_place(tables, cause->peer.stack));
}

/* -1 for a thread that was left out. */
static json_int_t lane_place(const struct detail *detail, uint64_t thread) {
    ARRAY_EACH (lane, detail->lanes.threads)
        if (lane->thread == thread)
            return lane - detail->lanes.threads.items;
    return -1;
}

static json_t *lane_data(struct tables *tables, const struct detail *detail, const struct lane *lane) {
    int64_t start_ns = detail->frame.start_ns;
    json_t *spans = json_array();
    ARRAY_EACH (span, lane->spans)
        json_array_append_new(
            spans,
            json_pack("[I, I, I, I, I, I, I, I, I, I]", (json_int_t)(span->start_ns - start_ns),
                      (json_int_t)(span->end_ns - span->start_ns), text_place(tables, kind_name(span->kind)),
                      text_place(tables, span->state), text_place(tables, span->wait ? wait_noun(span->wait) : NULL),
                      text_place(tables, span->text), stack_place(tables, span->stack),
                      span->waker ? lane_place(detail, span->waker) : -1,
                      text_place(tables, outsider_is_peer(&span->outsider) ? span->outsider.name : NULL),
                      text_place(tables, peer_state_words(&span->outsider))));
    json_t *zones = json_array();
    ARRAY_EACH (zone, lane->zones)
        json_array_append_new(zones, json_pack("[I, I, I, I]", (json_int_t)(zone->start_ns - start_ns),
                                               (json_int_t)(zone->end_ns - zone->start_ns),
                                               text_place(tables, zone->name), (json_int_t)zone->depth));
    return json_pack("{s:o, s:I, s:o, s:o}", "name", CAPTURED(print_thread_group, &lane->thread_group), "tid",
                     (json_int_t)lane->tid, "spans", spans, "zones", zones);
}

static json_t *path_data(struct tables *tables, const struct detail *detail) {
    json_t *path = json_array();
    ARRAY_EACH (step, detail->lanes.path)
        json_array_append_new(path,
                              json_pack("[I, I, I, I, i]", (json_int_t)(step->start_ns - detail->frame.start_ns),
                                        (json_int_t)(step->end_ns - step->start_ns), lane_place(detail, step->thread),
                                        text_place(tables, kind_label(step->kind, step->state)), step->is_pacing));
    return path;
}

static json_t *parts_data(const struct detail *detail) {
    json_t *parts = json_array();
    ARRAY_EACH (part, detail->parts)
        json_array_append_new(parts,
                              json_pack("{s:o, s:s, s:I}", "thread", CAPTURED(print_thread_group, &part->thread_group),
                                        "kind", kind_label(part->kind, part->state), "ns", (json_int_t)part->ns));
    return parts;
}

static const struct statistic_entry *find_statistic(const struct report *report, uint32_t process_id,
                                                    const struct counter_rise *rise) {
    ARRAY_EACH (process, report->statistics.processes)
        ARRAY_EACH (statistic, (*process)->all)
            if (statistic->entry.process == process_id && statistic->entry.number == rise->number &&
                (*process)->movements.generations[rise->number] == rise->generation)
                return &statistic->entry;
    return NULL;
}

static json_t *counters_data(struct tables *tables, const struct report *report, const struct detail *detail) {
    json_t *counters = json_array();
    ARRAY_EACH (rise, detail->counters) {
        const struct statistic_entry *entry = find_statistic(report, detail->process, rise);
        if (entry)
            json_array_append_new(counters, json_pack("[I, f, i]", text_place(tables, entry->key), rise->amount,
                                                      entry->kind == JD_STAT_SECONDS));
    }
    return counters;
}

static void add_traces(json_t *object, struct tables *tables, const struct detail *detail) {
    json_t *lines = json_array();
    size_t index = 0;
    for (size_t bytes = 0; index < detail->traces.lines.count && bytes < MOST_TRACE_BYTES;) {
        const struct trace_line *line = &detail->traces.lines.items[index++];
        json_t *message = CAPTURED(print_trace_message, &line->trace);
        bytes += json_dumpb(message, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
        json_array_append_new(lines,
                              json_pack("[I, I, I, o]", (json_int_t)(line->time_ns - detail->frame.start_ns),
                                        text_place(tables, line->trace.thread), (json_int_t)line->trace.tid, message));
    }
    json_object_set_new(object, "traces", lines);
    json_object_set_new(object, "traces_left_out", json_count(detail->trace_count - index));
}

json_t *detail_data(struct tables *tables, const struct report *report, const struct detail *detail) {
    const struct hitch *frame = &detail->frame;
    json_t *lanes = json_array();
    ARRAY_EACH (lane, detail->lanes.threads)
        json_array_append_new(lanes, lane_data(tables, detail, lane));
    json_t *ops = json_array();
    for (size_t index = 0; index < frame->op_count; index++)
        json_array_append_new(
            ops, json_pack("{s:s, s:o}", "name", frame->ops[index].name, "bytes", json_count(frame->ops[index].bytes)));
    json_t *object = json_pack(
        "{s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:I}", "number", json_count(frame->number), "interval_ns",
        (json_int_t)(frame->end_ns - frame->start_ns), "cause",
        frame->cause ? cause_data(tables, frame->cause) : json_null(), "lanes", lanes, "path",
        path_data(tables, detail), "parts", parts_data(detail), "ops", ops, "counters",
        counters_data(tables, report, detail), "threads_left_out", json_count(detail->threads_left_out),
        "zones_left_out", json_count(detail->zones_left_out), "merged_under_ns", (json_int_t)detail->merged_under_ns);
    add_traces(object, tables, detail);
    return object;
}
