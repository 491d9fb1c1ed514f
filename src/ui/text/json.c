#include "ui/text/json.h"
#include "ui/text/sound_text.h"

#include "base/units.h"
#include "model/declared.h"
#include "ui/text/cost.h"
#include "ui/text/cycles_text.h"
#include "ui/text/figures_json.h"
#include "ui/text/findings.h"
#include "ui/text/fixes.h"
#include "ui/text/gpu_text.h"
#include "ui/text/log_json.h"
#include "ui/text/machine_text.h"
#include "ui/text/marks_text.h"
#include "ui/text/outsider_text.h"
#include "ui/text/screen_text.h"
#include "ui/text/sentence.h"
#include "ui/text/statistics.h"

enum { SCHEMA = 1 };

const char *const LATE_BY_KEYS[4] = {"1", "2", "3-5", "6+"};
const char *const FREEZE_BY_KEYS[4] = {"<0.5s", "0.5-1s", "1-2s", "2s+"};

static json_t *function_names(const struct stack *stack) {
    json_t *names = json_array();
    for (; stack; stack = stack->caller)
        json_array_append_new(names, json_string(stack->location->function));
    return names;
}

static const char *or_null(const char *text) {
    return text && *text ? text : NULL;
}

static json_t *locations(const struct stack *stack) {
    json_t *all = json_array();
    for (; stack; stack = stack->caller) {
        const struct location *location = stack->location;
        json_array_append_new(all,
                              json_pack("{s:s?, s:o, s:s?, s:s?, s:o, s:b}", "file", or_null(location->file), "line",
                                        location->line ? json_integer(location->line) : json_null(), "module",
                                        or_null(location->module), "build_id", or_null(location->build_id), "address",
                                        json_count(location->address), "inlined", location->flags & LOCATION_INLINED));
    }
    return all;
}

static json_t *via_json(const struct via_step *steps, size_t count) {
    json_t *via = json_array();
    for (const struct via_step *step = steps; step < steps + count; step++)
        json_array_append_new(via, json_pack("{s:s, s:s*, s:s, s:b, s:o}", "thread", step->thread_group.name, "process",
                                             step->thread_group.other_process, "wait",
                                             step->state ? without_wait_prefix(step->state) : wait_name(step->wait),
                                             "inferred", step->inferred, "stack", function_names(step->stack)));
    return via;
}

static json_t *peer_json(const struct peer *peer) {
    if (!peer->process)
        return json_null();
    return json_pack("{s:s, s:s, s:o, s:s?, s:o}", "process", peer->process, "kind", kind_name(peer->kind), "stack",
                     function_names(peer->stack), "thread", peer->thread_group.name, "via",
                     via_json(peer->via, peer->via_count));
}

json_t *cause_json(const struct cause *cause) {
    json_t *zones = json_array();
    for (size_t index = 0; index < cause->zone_count; index++)
        json_array_append_new(zones, json_string(cause->zones[index]));
    json_t *object = json_pack("{s:s, s:s, s:s?, s:I, s:o, s:o, s:s?, s:s?, s:o, s:s?}", "kind",
                               kind_label(cause->kind, cause->state), "thread", cause->thread_group.name, "routine",
                               cause->thread_group.routine, "excess_ns", (json_int_t)cause->excess_ns, "stack",
                               function_names(cause->stack), "via", via_json(cause->via, cause->via_count), "wait",
                               cause->wait ? wait_name(cause->wait) : NULL, "subject", cause->text, "zones", zones,
                               "missing", missing_key(cause->missing));
    json_object_set_new(object, "extra_work_ns", json_integer(cause->extra_work_ns));
    json_object_set_new(object, "made_drops", json_boolean(cause->made_drops));
    json_t *several = json_array();
    for (size_t index = 0; index < cause->several_count; index++)
        json_array_append_new(several, json_string(cause->several[index]->location->function));
    json_object_update_new(object, json_pack("{s:b, s:o, s:I, s:I, s:b, s:b}", "vague", cause->vague, "several",
                                             several, "pooled_hitches", (json_int_t)cause->pooled_hitches, "earlier_ns",
                                             (json_int_t)cause->earlier_ns, "frame_cap", cause->frame_cap, "after_fork",
                                             cause->after_fork));
    json_object_set_new(object, "woke_late", json_boolean(cause->woke_late));
    json_object_set_new(object, "called_late", json_boolean(cause->called_late));
    json_object_set_new(object, "kernel_stack", function_names(cause->kernel_stack));
    json_object_set_new(object, "peer", peer_json(&cause->peer));
    add_gpu_to_cause_json(object, cause);
    json_object_update_new(object,
                           json_pack("{s:o, s:I, s:b, s:o}", "outsider", outsider_json(&cause->outsider), "round_trips",
                                     (json_int_t)cause->round_trips, "on_gpu", cause->on_gpu, "slowdown",
                                     cause->slowdown > 0 ? json_real(cause->slowdown) : json_null()));
    return object;
}

static json_t *parts_json(const struct part *parts, size_t count) {
    json_t *all = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(all, json_pack("{s:s, s:s*, s:s, s:I}", "thread", parts[index].thread_group.name,
                                             "process", parts[index].thread_group.other_process, "kind",
                                             kind_label(parts[index].kind, parts[index].state), "ns",
                                             (json_int_t)parts[index].ns));
    return all;
}

static json_t *hitch_json(const struct hitch *hitch, bool is_log) {
    json_t *ops = json_object();
    for (size_t index = 0; index < hitch->op_count; index++)
        json_object_set_new(ops, hitch->ops[index].name, json_count(hitch->ops[index].bytes));
    json_t *others = json_array();
    for (size_t index = 0; index < hitch->other_cause_count; index++)
        json_array_append_new(others, cause_json(&hitch->other_causes[index]));
    json_t *object =
        json_pack("{s:s, s:o, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o}", "class", frame_class_name(hitch->class),
                  "frame", json_count(hitch->number), "start_ns", (json_int_t)hitch->start_ns, "end_ns",
                  (json_int_t)hitch->end_ns, "lost_ns", (json_int_t)hitch_lost_ns(hitch), "ops", ops, "cause",
                  hitch->cause ? cause_json(hitch->cause) : json_null(), "other_causes", others, "path",
                  is_log ? json_null() : parts_json(hitch->parts, hitch->part_count), "peer_path",
                  is_log ? json_null() : parts_json(hitch->peer_parts, hitch->peer_part_count));
    json_object_update_new(object, gpu_figures_json(hitch->gpu));
    if (is_log)
        json_object_set_new(object, "gpu_reason",
                            hitch->gpu_reason.busy_ns ? gpu_figures_json(hitch->gpu_reason) : json_null());
    json_object_set_new(object, "cycle", cycle_json(hitch));
    return object;
}

static json_t *buckets(const char *const names[4], const uint64_t counts[4]) {
    json_t *object = json_object();
    for (size_t index = 0; index < 4; index++)
        json_object_set_new(object, names[index], json_count(counts[index]));
    return object;
}

static json_t *by_op(const struct totals *totals, size_t offset) {
    json_t *object = json_object();
    ARRAY_EACH (op, totals->ops) {
        uint64_t count = *(const uint64_t *)((const char *)op + offset);
        if (count)
            json_object_set_new(object, op->name, json_count(count));
    }
    return object;
}

json_t *totals_json(const struct totals *totals, enum pacing pacing) {
    static const char *const JUDGED[] = {"late_frames", "missed_refreshes", "late_by", "early_frames"};
    json_t *object = json_object();
#define SET(key, value) json_object_set_new(object, key, value)
#define SET_COUNT(member) SET(#member, json_count(totals->member))
    SET_COUNT(static_frames);
    SET_COUNT(moving_frames);
    SET_COUNT(timed_frames);
    SET_COUNT(late_frames);
    SET_COUNT(missed_refreshes);
    SET("late_by", buckets(LATE_BY_KEYS, totals->late_by));
    SET_COUNT(early_frames);
    SET_COUNT(freezes);
    SET("freeze_seconds", json_real(to_seconds(totals->freeze_ns)));
    SET("freeze_by", buckets(FREEZE_BY_KEYS, totals->freeze_by));
    SET_COUNT(handover_freezes);
    SET_COUNT(gaps);
    SET_COUNT(lost_frames);
    SET_COUNT(steady_frames);
    SET_COUNT(dropped_frames);
    SET_COUNT(due_frames);
    SET_COUNT(past_due_frames);
    SET("lateness_seconds", json_real(to_seconds(totals->lateness_ns)));
    SET("worst_interval_ms", json_real(to_ms(totals->worst_interval_ns)));
    SET("op_frames", by_op(totals, offsetof(struct op_totals, frames)));
    SET("late_op_frames", by_op(totals, offsetof(struct op_totals, late_frames)));
    SET("op_freezes", by_op(totals, offsetof(struct op_totals, freezes)));
    SET("op_bytes", by_op(totals, offsetof(struct op_totals, bytes)));
    for (size_t index = 0; pacing == PACING_SAMPLED && index < COUNT_OF(JUDGED); index++)
        SET(JUDGED[index], json_null());
    return object;
}

static json_t *groups_json(const struct stream_report *stream) {
    json_t *all = json_array();
    ARRAY_EACH (group, stream->groups) {
        json_t *cause = cause_json(&group->cause);
        json_object_set_new(cause, "locations", locations(group->cause.stack));
        char *text = group_sentence(group);
        json_t *row = json_pack("{s:o, s:I, s:o, s:s, s:s?, s:s?, s:o}", "frames", json_count(group->frames), "lost_ns",
                                (json_int_t)group->lost_ns, "worst_frame", json_count(group->worst_frame), "text", text,
                                "activity", group->site.activity ? group->site.activity->key : NULL, "advice",
                                cause_advice(&group->cause), "cause", cause);
        json_object_update_new(row, group_outlook_json(stream, group));
        json_array_append_new(all, row);
        free(text);
    }
    return all;
}

static json_t *stream_json(const struct stream_report *stream, bool is_log) {
    static const char *const PACINGS[] = {"unknown", "fixed", "free", "sampled"};
    const struct totals *totals = &stream->totals;
    json_t *changes = json_array();
    for (size_t index = 0; index < stream->rate.change_count && index < JUDGE_MAX_CHANGES; index++) {
        const struct rate_change *change = &stream->rate.changes[index];
        if (rate_change_is_known(change))
            json_array_append_new(changes,
                                  json_pack("{s:I, s:o, s:o}", "time_ns", (json_int_t)change->time_ns, "from_hz",
                                            json_rate(change->from_hz), "to_hz", json_rate(change->to_hz)));
    }
    return json_pack("{s:s, s:s?, s:o, s:o, s:s, s:o, s:b, s:o, s:o, s:o, s:o}", "name", stream->name, "source",
                     is_log ? NULL : source_name(stream->source), "pid",
                     stream->pid ? json_integer(stream->pid) : json_null(), "frames", json_count(totals->frames),
                     "pacing", PACINGS[stream->rate.pacing], "refresh_hz", json_rate(stream->rate.refresh_hz),
                     "refresh_given", stream->rate.given, "rate_changes", changes, "average_fps",
                     json_rate(totals_average_fps(totals)), "totals", totals_json(totals, stream->rate.pacing),
                     "causes", groups_json(stream));
}

static json_t *stall_json(const struct stall *stall) {
    json_t *threads = json_array();
    ARRAY_EACH (thread, stall->threads) {
        const char *holder = NULL;
        ARRAY_EACH (other, stall->threads)
            holder = other->serial == thread->holder ? other->thread_group.name : holder;
        json_array_append_new(threads,
                              json_pack("{s:s, s:b, s:s, s:s?, s:s?, s:o}", "name", thread->thread_group.name,
                                        "presenter", thread->serial == stall->presenter, "state",
                                        thread->running ? "running" : wait_name(thread->wait), "holder", holder,
                                        "subject", thread->text, "stack", function_names(thread->stack)));
    }
    return json_pack("{s:s?, s:b, s:I, s:I, s:b, s:b, s:b, s:I, s:I, s:o}", "pause", stall->pause, "handover",
                     stall->handover, "start_ns", (json_int_t)stall->start_ns, "end_ns", (json_int_t)stall->end_ns,
                     "ended", stall->ended, "exited", stall->exited, "may_be_rest", stall->may_be_rest,
                     "recorder_late_ns", (json_int_t)stall->recorder_late_ns, "recorder_starved_ns",
                     (json_int_t)stall->recorder_starved_ns, "threads", threads);
}

static json_t *frame_json(const struct frame_report *frame, bool is_log) {
    json_t *steps = json_array();
    ARRAY_EACH (step, frame->steps)
        json_array_append_new(steps, json_pack("{s:I, s:I, s:s, s:s, s:b, s:b, s:o}", "start_ns",
                                               (json_int_t)step->start_ns, "end_ns", (json_int_t)step->end_ns, "thread",
                                               step->thread_group.name, "kind", kind_label(step->kind, step->state),
                                               "pacing", step->is_pacing, "no_guest_waker", step->lacks_guest_waker,
                                               "stack", function_names(step->stack)));
    json_t *object = hitch_json(&frame->frame, is_log);
    json_object_set_new(object, "steps", steps);
    return object;
}

static json_t *run_json(const struct report *report) {
    static const char *const EVIDENCE[] = {"agent", "switches", "wakeups", "perf_samples", "kernel_stacks"};
    json_t *evidence = json_array();
    for (size_t bit = 0; bit < COUNT_OF(EVIDENCE); bit++)
        if (report->run.evidence >> bit & 1)
            json_array_append_new(evidence, json_string(EVIDENCE[bit]));
    json_t *losses = json_object();
    for (size_t loss = 0; loss < LOSSES; loss++)
        if (report->losses[loss])
            json_object_set_new(losses, LOSS_DESCRIPTIONS[loss].key, json_count(report->losses[loss]));
    json_t *notes = json_array();
    ARRAY_EACH (note, report->notes)
        json_array_append_new(
            notes, json_pack("{s:s, s:s}", "kind", NOTE_DESCRIPTIONS[note->kind].key, "subject", note->text));
    json_t *stalls = json_array();
    ARRAY_EACH (stall, report->stalls)
        json_array_append_new(stalls, stall_json(stall));
    return json_pack("{s:i, s:s?, s:b, s:o, s:o, s:o, s:o}", "schema", SCHEMA, "command", or_null(report->run.command),
                     "complete", report->whole || report->is_log, "evidence", evidence, "losses", losses, "notes",
                     notes, "stalls", stalls);
}

/* Prints an object but for its closing brace, and opens a list under `key`: the lists may be too long to build whole.
 */
static void open_list_in(FILE *out, json_t *object, const char *key) {
    fputc('{', out);
    json_dumpf(object, out, JSON_EMBED | JSON_REAL_PRECISION(15));
    json_decref(object);
    fprintf(out, ", \"%s\": [\n", key);
}

void print_report_json(FILE *out, const struct report *report, json_t *gate) {
    json_t *run = run_json(report);
    json_object_update_new(run, json_pack("{s:I, s:I, s:o, s:o, s:o, s:o?}", "start_ns", (json_int_t)report->start_ns,
                                          "from_ns", (json_int_t)report->from_ns, "to_ns",
                                          report->to_ns ? json_integer(report->to_ns) : json_null(), "facts",
                                          facts_json(report), "pauses",
                                          pauses_json(&report->pauses, report->run.long_pause_ns), "gate", gate));
    json_object_set_new(run, "findings", findings_json(report));
    json_object_set_new(run, "marks", marks_json(report));
    json_object_set_new(run, "machine", machine_json(report));
    json_object_set_new(run, "cost", cost_json(report));
    json_object_set_new(run, "log", log_json(report));
    json_object_set_new(run, "zones", zones_json(&report->statistics));
    open_list_in(out, run, "streams");
    ARRAY_EACH (each, report->streams) {
        const struct stream_report *stream = *each;
        json_t *object = stream_json(stream, report->is_log);
        struct trial trial = trial_of_stream(report, stream);
        json_object_update_new(object, shares_json(&trial));
        json_object_update_new(object, stream_outlook_json(stream));
        json_object_update_new(object, timing_json(&stream->totals, stream->rate.pacing));
        json_object_set_new(object, "display", screen_json(&stream->screen));
        json_object_set_new(object, "kind", json_string(stream_kind_name(stream)));
        json_object_set_new(object, "cycles", cycles_json(stream));
        json_object_set_new(object, "sound", sound_json(stream));
        json_object_set_new(object, "pace", pace_json(stream));
        json_object_set_new(object, "gpu_usage", gpu_usage_json(stream));
        json_object_set_new(object, "unusual_counters", unusual_counters_json(&report->statistics, stream->id));
        ARRAY_EACH (frame, report->frames)
            if (frame->stream == stream->id)
                json_object_set_new(object, "frame", frame_json(frame, report->is_log));
        fputs(each == report->streams.items ? "" : ",", out);
        open_list_in(out, object, "hitches");
        ARRAY_EACH (hitch, stream->hitches) {
            fputs(hitch == stream->hitches.items ? "" : ",", out);
            print_json(out, hitch_json(hitch, report->is_log));
        }
        fputs("]}\n", out);
    }
    fputs("]}\n", out);
}
