#include "analysis/state.h"

#include "analysis/cause/late_call.h"
#include "analysis/cause/late_wake.h"
#include "analysis/cause/look_back.h"
#include "analysis/forget.h"
#include "base/units.h"

/* Events that end just after a frame, such as a zone around the present, still belong to it. */
static const int64_t AFTER_FRAME_NS = 2 * MILLISECOND;
static const int64_t LONGEST_GPU_LAG_NS = 3 * SECOND;

enum { MAX_PENDING_FRAMES = 1 << 17, MAX_KEPT_WINDOWS = 1024 };

void note_kept(struct analysis *analysis, int64_t start_ns, int64_t end_ns) {
    if (analysis->kept.count && start_ns <= ARRAY_LAST(analysis->kept).end_ns) {
        ARRAY_LAST(analysis->kept).end_ns = max_ns(ARRAY_LAST(analysis->kept).end_ns, end_ns);
        return;
    }
    if (analysis->kept.count == MAX_KEPT_WINDOWS)
        ARRAY_REMOVE(analysis->kept, 0, MAX_KEPT_WINDOWS / 2);
    ARRAY_PUSH(analysis->kept, (struct kept_window){start_ns, end_ns});
}

static int64_t unkept_ns(const struct analysis *analysis, int64_t start_ns, int64_t end_ns) {
    int64_t missing_ns = end_ns - start_ns;
    for (size_t index = analysis->kept.count; index-- && analysis->kept.items[index].end_ns > start_ns;) {
        const struct kept_window *window = &analysis->kept.items[index];
        missing_ns -= overlap_ns(window->start_ns, window->end_ns, start_ns, end_ns);
    }
    return missing_ns;
}

static int64_t kept_before_ns(const struct analysis *analysis, const struct hitch *frame) {
    size_t index = analysis->kept.count;
    while (index && analysis->kept.items[index - 1].start_ns > frame->start_ns)
        index--;
    if (!index || analysis->kept.items[index - 1].end_ns < frame->start_ns)
        return 0;
    return min_ns(frame->start_ns - analysis->kept.items[index - 1].start_ns, look_back_ns(frame->expected_ns));
}

static struct frame_evidence evidence_of(struct stream *stream, const struct pending_frame *pending) {
    const struct hitch *hitch = &pending->hitch;
    struct analysis *analysis = stream->analysis;
    timelines_sort(&analysis->timelines);
    return (struct frame_evidence){
        &analysis->timelines,
        thread_key(stream->process, pending->presenter),
        hitch->start_ns,
        hitch->end_ns,
        hitch->expected_ns,
        unkept_ns(analysis, hitch->start_ns, hitch->end_ns),
        kept_before_ns(analysis, hitch),
        pending->has_deadline,
        pending->period_ns,
        hitch->cycle.period_ns != 0,
        clamp_ns(hitch->end_ns - hitch->start_ns - hitch->cycle.work_ns, 0, hitch->cycle.wake_ns),
        .dropped = pending->dropped};
}

/* These two tell what a driver's own functions were for. */
static const char *driver_op_of(const struct present *present) {
    for (size_t index = 0; index < present->op_count; index++)
        if (!strcmp(present->ops[index].name, "shader") || !strcmp(present->ops[index].name, "pipeline"))
            return present->ops[index].name;
    return NULL;
}

static void tell_settled(struct stream *stream, const struct pending_frame *pending, const struct hitch *frame) {
    struct analysis *analysis = stream->analysis;
    if (!analysis->options.on_settled || analysis->options.summary_only)
        return;
    struct frame_evidence evidence = {0};
    if (!analysis->options.is_log)
        evidence = evidence_of(stream, pending);
    analysis->options.on_settled(analysis->options.context,
                                 &(struct settled_frame){stream->report, stream->process, frame,
                                                         evidence.timelines ? &evidence : NULL, &stream->baseline,
                                                         &analysis->report.statistics, &analysis->report.traces});
}

/* The results last as long as the analysis. */
static void keep_results(struct analysis *analysis, struct hitch *hitch, const struct diagnosis *diagnosis) {
    const struct explanation *found = &analysis->scratch;
    struct arena *results = &analysis->results;
    hitch->parts = arena_copy(results, found->parts.items, found->parts.count * sizeof *hitch->parts);
    hitch->part_count = found->parts.count;
    hitch->peer_parts = arena_copy(results, found->peer_parts.items, found->peer_parts.count * sizeof *hitch->parts);
    hitch->peer_part_count = found->peer_parts.count;
    if (hitch->class < FRAME_LATE || !diagnosis)
        return;
    hitch->cause = arena_copy(results, &diagnosis->first.cause, sizeof *hitch->cause);
    hitch->other_causes = arena_copy(results, diagnosis->others, diagnosis->other_count * sizeof *hitch->cause);
    hitch->other_cause_count = diagnosis->other_count;
}

static void add_gpu_figures(const struct stream *stream, const struct hitch *hitch, struct cause *cause) {
    gpu_usage_describe(&stream->report->gpu_usage, cause, hitch->start_ns, hitch->end_ns);
    if (cause->kind == KIND_GPU)
        cause->gpu =
            gpu_times_figures(&stream->gpu_times, gpu_times_next_present(&stream->gpu_times, cause->submitted_ns));
}

static void note_dropout(struct stream *stream, const struct hitch *hitch, const struct cause *cause) {
    if (jd_stream_kind_of(stream->report->source) == JD_STREAM_SOUND)
        sound_add_late_cycle(&stream->sound, hitch->start_ns, hitch->end_ns, &hitch->cycle, cause);
}

/* Returns the frame with its explanation. `detail` may be null. */
static struct hitch explain_recorded(struct stream *stream, const struct pending_frame *pending,
                                     struct frame_report *detail) {
    struct analysis *analysis = stream->analysis;
    struct hitch hitch = pending->hitch;
    struct frame_evidence evidence = evidence_of(stream, pending);
    struct walked_frame frame;
    struct diagnosis diagnosis;
    walk_frame(&frame, &evidence);
    diagnose(&diagnosis, &frame, &stream->baseline);
    struct cause *cause = &diagnosis.first.cause;
    /* Behind a buffer no cycle has a due time, and the program's own waits may come before its work. */
    if (hitch.cycle.flags & JD_CYCLE_HAS_DUE_TIME || is_wait_for_room(cause))
        blame_late_wake(&diagnosis, &frame);
    cause->in_cycle = evidence.is_cycle;
    if (jd_source_has_graph(stream->report->source)) {
        blame_late_call(cause, &frame);
        for (size_t index = 0; index < diagnosis.other_count; index++)
            rename_wait_for_server(&diagnosis.others[index], &evidence);
    } else if (stream->report->source == JD_SOURCE_PULSE) {
        blame_late_request(cause, &frame);
    }
    cause->op = cause->kind == KIND_CPU ? pending->driver_op : NULL;
    if (hitch.class == FRAME_LATE)
        bottlenecks_add(&stream->report->bottlenecks, &frame, &stream->baseline.pacing, hitch.gpu.busy_ns, false);
    add_gpu_figures(stream, &hitch, cause);
    for (size_t index = 0; index < diagnosis.other_count; index++)
        add_gpu_figures(stream, &hitch, &diagnosis.others[index]);
    if (!analysis->options.summary_only) {
        explain_frame(&frame, &stream->baseline, &analysis->scratch, detail);
        keep_results(analysis, &hitch, &diagnosis);
    }
    if (detail)
        detail->has_detail = cause->missing != MISSING_DETAIL;
    if (hitch.class >= FRAME_LATE) {
        if (!analysis->options.summary_only)
            ARRAY_PUSH(stream->report->hitches, hitch);
        stream->explained_number = hitch.number;
        note_dropout(stream, &hitch, cause);
        stream_causes_add(&stream->causes, stream->report, &hitch, &diagnosis, &frame, &stream->baseline,
                          &pending->context);
        if (analysis->options.on_cause)
            analysis->options.on_cause(analysis->options.context, stream->report, &hitch, cause);
    }
    walked_frame_free(&frame);
    diagnosis_free(&diagnosis);
    return hitch;
}

/* Its path shows nothing wrong, so it shares the cause of the cycle that put the loop behind. */
static struct hitch explain_catching_up(struct stream *stream, const struct pending_frame *pending,
                                        struct frame_report *detail) {
    struct analysis *analysis = stream->analysis;
    struct hitch hitch = pending->hitch;
    if (!analysis->options.summary_only) {
        struct frame_evidence evidence = evidence_of(stream, pending);
        struct walked_frame frame;
        walk_frame(&frame, &evidence);
        explain_frame(&frame, &stream->baseline, &analysis->scratch, detail);
        walked_frame_free(&frame);
        keep_results(analysis, &hitch, NULL);
        hitch.cause = ARRAY_LAST(stream->report->hitches).cause;
        ARRAY_PUSH(stream->report->hitches, hitch);
        if (detail)
            detail->has_detail = evidence.unkept_ns < hitch.end_ns - hitch.start_ns;
    }
    stream->explained_number = hitch.number;
    note_dropout(stream, &hitch, NULL);
    stream_causes_add_follower(&stream->causes);
    if (analysis->options.on_cause)
        analysis->options.on_cause(analysis->options.context, stream->report, &hitch, &stream->causes.latest.cause);
    return hitch;
}

static void report_frame(struct stream *stream, struct pending_frame *pending) {
    struct analysis *analysis = stream->analysis;
    pending->hitch.gpu = gpu_times_figures(&stream->gpu_times, pending->hitch.end_ns);
    if (analysis->options.is_log && pending->hitch.class >= FRAME_LATE)
        pending->hitch.gpu_reason = gpu_times_blame(&stream->gpu_times, pending->hitch.end_ns,
                                                    hitch_lost_ns(&pending->hitch), pending->hitch.expected_ns);
    bool is_hitch = pending->hitch.class >= FRAME_LATE;
    bool was_asked_for = pending->hitch.number == analysis->options.frame_number;
    struct frame_report detail = {stream->report->id, .frame = pending->hitch};
    if (pending->hitch.is_catching_up && stream->explained_number &&
        stream->explained_number + 1 == pending->hitch.number)
        detail.frame = explain_catching_up(stream, pending, was_asked_for ? &detail : NULL);
    else if (!analysis->options.is_log)
        detail.frame = explain_recorded(stream, pending, was_asked_for ? &detail : NULL);
    else if (is_hitch)
        ARRAY_PUSH(stream->report->hitches, pending->hitch);
    if (is_hitch && stream->report->hitches.count)
        tell_settled(stream, pending, &ARRAY_LAST(stream->report->hitches));
    if (was_asked_for)
        ARRAY_PUSH(analysis->report.frames, detail);
}

static bool is_reported(const struct stream *stream, const struct hitch *frame) {
    return frame->class >= FRAME_LATE || frame->number == stream->analysis->options.frame_number;
}

static void learn_from(struct stream *stream, const struct pending_frame *pending) {
    if (pending->hitch.class == FRAME_ON_TIME)
        gpu_times_learn(&stream->gpu_times, pending->hitch.end_ns);
    if (pending->hitch.class != FRAME_ON_TIME ||
        unkept_ns(stream->analysis, pending->hitch.start_ns, pending->hitch.end_ns))
        return;
    struct frame_evidence evidence = evidence_of(stream, pending);
    struct walked_frame frame;
    walk_frame(&frame, &evidence);
    baseline_add(&stream->baseline, &frame);
    bottlenecks_add(&stream->report->bottlenecks, &frame, &stream->baseline.pacing,
                    gpu_times_busy_ns(&stream->gpu_times, pending->hitch.end_ns), true);
    joins_learn(&stream->causes.outlook.joins, &frame, &stream->baseline);
    walked_frame_free(&frame);
}

static void sum_if_asked(struct stream *stream, const struct pending_frame *pending) {
    if (!path_request_holds(&stream->analysis->options.path, pending->hitch.number, pending->hitch.class))
        return;
    struct frame_evidence evidence = evidence_of(stream, pending);
    if (evidence.unkept_ns) {
        stream->report->path.frames_without_detail++;
        return;
    }
    struct walked_frame frame;
    walk_frame(&frame, &evidence);
    path_sum_add(&stream->report->path, pending->hitch.number, &frame);
    walked_frame_free(&frame);
}

/* A hitch is held against the frames before it, or at the very start against the first ones after it. */
static void settle_stream(struct stream *stream, size_t count) {
    enum { ENOUGH_FRAMES = 16 };
    size_t learned = 0;
    for (size_t index = 0; index < count; index++) {
        while (learned < count && (learned <= index || stream->baseline.frames.count < ENOUGH_FRAMES))
            learn_from(stream, &stream->pending.items[learned++]);
        sum_if_asked(stream, &stream->pending.items[index]);
        if (is_reported(stream, &stream->pending.items[index].hitch))
            report_frame(stream, &stream->pending.items[index]);
        if (stream->pending.items[index].hitch.class < FRAME_LATE)
            tell_settled(stream, &stream->pending.items[index], &stream->pending.items[index].hitch);
    }
    ARRAY_REMOVE(stream->pending, 0, count);
    sound_settle(&stream->sound, &stream->report->sound, stream->report->source, stream->judged_until_ns);
}

/* A row of a sampled log is one frame among many that it leaves out, so it shows no grid. A freeze is still one. */
static struct frame without_timing(struct frame frame) {
    if (frame.class >= FRAME_ON_TIME && frame.class <= FRAME_LATE)
        frame.class = FRAME_UNTIMED;
    frame.pacing = PACING_SAMPLED;
    frame.missed = 0;
    frame.period_ns = frame.expected_ns = 0;
    return frame;
}

static void count_verdict(struct stream *stream, const struct frame *frame) {
    struct analysis *analysis = stream->analysis;
    totals_add(&stream->report->totals, frame);
    if (analysis->options.summary_only && !stream_is_beside_picture(stream->report))
        tally_add(&analysis->report.tally, frame);
    if (frame->class >= FRAME_ON_TIME && frame->class <= FRAME_LATE) {
        if (stream->last_pacing == PACING_UNKNOWN)
            stream->timed_from_ns = frame->start_ns;
        stream->timed_until_ns = frame->present.time_ns;
        stream->last_pacing = frame->pacing;
        stream->last_period_ns = frame->period_ns;
    }
    if (frame_is_hitch(frame) && !frame->is_catching_up && !analysis->options.is_log)
        episodes_add_hitch(&stream->hitches, frame->start_ns, frame->present.time_ns);
    if (analysis->options.on_frame)
        analysis->options.on_frame(analysis->options.context, stream->report, frame);
}

/* Takes every frame, in range or not. A recording that has dropped its first segments begins in play. */
static struct hitch_context context_of(struct stream *stream, const struct frame *frame) {
    struct start_up *start_up = &stream->causes.outlook.start_up;
    start_up->has_ended |= stream->earlier.frames > 0 || stream_has_cycles(stream->report);
    struct hitch_context context = {.in_start_up = !start_up->has_ended};
    start_up_add(start_up, frame);
    for (size_t index = 0; index < frame->present.op_count && index < MAX_FRAME_OPS; index++)
        context.ops.names[index] = frame->present.ops[index].name;
    return context;
}

static void note_hitch(struct stream *stream, const struct pending_frame *pending) {
    const struct hitch *hitch = &pending->hitch;
    bool is_loading = pending->context.in_start_up || hitch->class == FRAME_HANDOVER;
    if (!is_loading)
        occurrences_add(&stream->causes.outlook.all_hitches,
                        (struct occurrence){hitch->number, hitch->start_ns, hitch->end_ns, hitch_lost_ns(hitch), 0},
                        PHASE_PLAY, &pending->context.ops);
}

void take_verdict(void *context, const struct frame *frame) {
    struct stream *stream = context;
    struct analysis *analysis = stream->analysis;
    struct frame sample;
    if (stream->sampled) {
        sample = without_timing(*frame);
        frame = &sample;
    }
    stream->judged_until_ns = frame->present.time_ns;
    if (frame->expected_ns)
        stream->usual_ns = frame->expected_ns;
    struct hitch_context circumstances = context_of(stream, frame);
    if (!is_in_range(analysis, frame->start_ns, frame->present.time_ns))
        return;
    count_verdict(stream, frame);
    if (analysis->options.is_log && frame->class == FRAME_ON_TIME && stream->gpu_times.frames.count)
        gpu_times_learn(&stream->gpu_times, frame->present.time_ns);
    uint64_t number = frame_label(stream->report, frame);
    if (!analysis->options.is_log && !frame->is_catching_up)
        marks_add_frame(&analysis->report.marks,
                        &(struct marked_frame){stream->report->id, frame->class, number, frame->start_ns,
                                               frame->present.time_ns,
                                               max_ns(frame_interval_ns(frame) - stream->usual_ns, 0)});
    if (!analysis->options.summary_only && !stream_has_cycles(stream->report))
        statistics_add_frame(&analysis->report.statistics, stream->process, stream->report->id, number, frame);
    bool is_summed = path_request_holds(&analysis->options.path, number, frame->class);
    if (!frame_is_hitch(frame) && !is_summed && number != analysis->options.frame_number &&
        (analysis->options.is_log || frame->class != FRAME_ON_TIME))
        return;

    struct pending_frame pending = {{number, frame->class, frame->missed, frame->start_ns, frame->present.time_ns,
                                     .expected_ns = stream->usual_ns, .cycle = frame->present.cycle,
                                     .is_catching_up = frame->is_catching_up},
                                    frame->present.thread,
                                    driver_op_of(&frame->present),
                                    frame->pacing == PACING_FIXED,
                                    frame->period_ns,
                                    circumstances,
                                    .dropped = frame->present.dropped};
    if (frame_is_hitch(frame) && !frame->is_catching_up)
        note_hitch(stream, &pending);
    if (frame->present.op_count && is_reported(stream, &pending.hitch) && !analysis->options.summary_only) {
        pending.hitch.op_count = frame->present.op_count;
        pending.hitch.ops =
            arena_copy(&analysis->results, frame->present.ops, frame->present.op_count * sizeof(struct op));
    }
    if (analysis->options.is_log) {
        report_frame(stream, &pending);
        return;
    }
    if (stream->pending.count == MAX_PENDING_FRAMES)
        settle_stream(stream, MAX_PENDING_FRAMES / 2);
    ARRAY_PUSH(stream->pending, pending);
}

/* A frame's GPU time comes a present or more after its own. */
static bool awaits_gpu_time(const struct stream *stream, const struct hitch *frame, int64_t time_ns) {
    return stream->judge && stream->gpu_times.frames.count && time_ns - frame->end_ns < LONGEST_GPU_LAG_NS &&
           ARRAY_LAST(stream->gpu_times.frames).present_ns < frame->end_ns;
}

/* Returns whether the stream still has frames to come. */
static bool settle_until(struct stream *stream, int64_t time_ns) {
    size_t count = 0;
    if (stream->judge)
        judge_advance(stream->judge, min_ns(time_ns, TIME_MAX));
    while (count < stream->pending.count && stream->pending.items[count].hitch.end_ns + AFTER_FRAME_NS <= time_ns &&
           !awaits_gpu_time(stream, &stream->pending.items[count].hitch, time_ns))
        count++;
    settle_stream(stream, count);
    if (!stream->judge && !stream->pending.count) {
        ARRAY_FREE(stream->pending);
        baseline_free(&stream->baseline);
        stream_causes_finish(&stream->causes, stream->report);
        return false;
    }
    return true;
}

void settle(struct analysis *analysis, int64_t time_ns) {
    size_t active = 0;
    ARRAY_EACH (stream, analysis->active)
        if (settle_until(*stream, time_ns))
            analysis->active.items[active++] = *stream;
    analysis->active.count = active;
    analysis->report.marks.settled_ns = time_ns;
    forget_events(analysis, time_ns);
}
