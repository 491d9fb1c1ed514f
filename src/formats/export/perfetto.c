/* The tracks of each stream, and the trace lines. Threads and counters have files of their own. */
#include "formats/export/perfetto.h"

#include <inttypes.h>

#include "analysis/graph/wait_graph.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/utf8.h"
#include "formats/export/perfetto_counters.h"
#include "formats/export/perfetto_gpu.h"
#include "wire/trace/render.h"

struct perfetto {
    struct packets packets;
    struct gathered_threads threads;
    struct gathered_counters counters;
    struct gathered_gpu gpu;
    cause_describer *describe_cause;
    const struct renames *renames;
    int64_t from_ns, to_ns; /* as in the options */
    int64_t start_ns;       /* of the run, or of a log's first present */
    bool has_start;
};

static uint64_t stream_track(struct packets *packets, const struct stream_report *stream, enum track_kind kind,
                             const char *suffix) {
    return child_track(packets, process_track(packets, stream->pid, NULL), stream->id, kind, stream->name, suffix);
}

static void take_start(void *context, const struct renames *renames) {
    ((struct perfetto *)context)->renames = renames;
}

static struct time_range range_from(const struct perfetto *trace, int64_t start_ns) {
    return (struct time_range){trace->from_ns ? start_ns + trace->from_ns : 0,
                               trace->to_ns ? start_ns + trace->to_ns : TIME_MAX};
}

static void write_conditions(struct packets *packets, const struct entry *entry) {
    for (enum condition condition = 0; condition < CONDITIONS; condition++) {
        if (!(entry->machine.active >> condition & 1))
            continue;
        const char *name = condition_words(condition)->key;
        uint64_t track = child_track(packets, 0, condition, TRACK_OF_SLICES, "machine: ", name);
        event_open(packets, track, SLICE_BEGIN, entry->machine.since_ns, "machine", name);
        if (condition == CONDITION_BUSY_DISK) {
            event_add_text(packets, "disk", entry->machine.disk);
            event_add_text(packets, "process", entry->machine.disk_user);
        }
        event_close_slice(packets, track, entry->time_ns);
    }
}

static void take_entry(void *context, const struct entry *entry) {
    struct perfetto *trace = context;
    if (!trace->has_start && (entry->type == ENTRY_RUN || entry->type == ENTRY_PRESENT)) {
        trace->has_start = true;
        trace->start_ns = entry->time_ns;
    }
    if (entry->type == ENTRY_RUN && entry->run.unix_ns && !trace->packets.has_begun)
        packets_set_clock(&trace->packets, entry->time_ns, entry->run.unix_ns);
    else if (entry->type == ENTRY_PROCESS)
        process_track(&trace->packets, entry->process.pid, entry->process.name);
    else if (entry->type == ENTRY_MACHINE &&
             time_range_holds(range_from(trace, trace->start_ns), entry->machine.since_ns, entry->time_ns))
        write_conditions(&trace->packets, entry);
    threads_gather(&trace->threads, entry, range_from(trace, trace->start_ns));
    counters_gather(&trace->counters, entry);
    gpu_write_entry(&trace->gpu, &trace->threads, &trace->packets, entry, range_from(trace, trace->start_ns));
}

static void add_ops(struct packets *packets, const struct present *present) {
    char text[PRESENT_MAX_OPS * (NAME_MAX_BYTES + 24)] = "";
    size_t length = 0;
    for (size_t index = 0; index < present->op_count && index < PRESENT_MAX_OPS; index++)
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%.*s:%" PRIu64, index ? "|" : "",
                                   NAME_MAX_BYTES, present->ops[index].name, present->ops[index].bytes);
    event_add_text(packets, "ops", text);
}

static void take_frame(void *context, const struct stream_report *stream, const struct frame *frame) {
    struct packets *packets = &((struct perfetto *)context)->packets;
    uint64_t track = stream_track(packets, stream, TRACK_OF_SLICES, stream_has_cycles(stream) ? " cycles" : " frames");
    event_open(packets, track, SLICE_BEGIN, frame->start_ns, "frame", frame_class_name(frame->class));
    event_add_number(packets, "frame", (int64_t)frame_label(stream, frame));
    if (frame->missed)
        event_add_number(packets, "missed", frame->missed);
    if (frame->present.hold > 1)
        event_add_number(packets, "hold", frame->present.hold);
    if (frame->present.op_count)
        add_ops(packets, &frame->present);
    const struct cycle *cycle = &frame->present.cycle;
    if (cycle->flags & JD_CYCLE_HAS_DUE_TIME)
        event_add_number(packets, "wake_ns", cycle->wake_ns);
    if (cycle->period_ns) {
        event_add_number(packets, "work_ns", cycle->work_ns);
        event_add_number(packets, "slack_ns", cycle->slack_ns);
    }
    event_close_slice(packets, track, frame->present.time_ns);
    if (stream_has_cycles(stream))
        packets_count(packets, stream_track(packets, stream, TRACK_OF_NANOSECONDS, " slack"), frame->start_ns,
                      cycle->slack_ns);
    else
        packets_count(packets, stream_track(packets, stream, TRACK_OF_NANOSECONDS, " frame time"), frame->start_ns,
                      frame_interval_ns(frame));
}

/* A picture's time on screen is known once the next has appeared. */
static void take_picture(void *context, const struct stream_report *stream, const struct picture *picture) {
    struct packets *packets = &((struct perfetto *)context)->packets;
    uint64_t track = stream_track(packets, stream, TRACK_OF_SLICES, " screen");
    if (!picture->is_shown) {
        event_open(packets, stream_track(packets, stream, TRACK_OF_SLICES, " discarded"), INSTANT,
                   picture->presented_ns, "screen", "discarded");
        event_close(packets);
        return;
    }
    packets_count(packets, stream_track(packets, stream, TRACK_OF_NANOSECONDS, " latency"), picture->fate_ns,
                  picture->fate_ns - picture->presented_ns);
    if (!picture->previous_stay_ns)
        return;
    event_open(packets, track, SLICE_BEGIN, picture->fate_ns - picture->previous_stay_ns, "screen",
               picture->holdup.lost_ns ? "held up" : "shown");
    if (picture->holdup.lost_ns)
        event_add_number(packets, "lost_ns", picture->holdup.lost_ns);
    event_close_slice(packets, track, picture->fate_ns);
}

static void write_hitch(struct perfetto *trace, const struct stream_report *stream, const struct hitch *hitch) {
    struct packets *packets = &trace->packets;
    uint64_t track = stream_track(packets, stream, TRACK_OF_SLICES, " hitches");
    const struct cause *cause = hitch->cause;
    char *sentence = cause ? trace->describe_cause(cause) : NULL;
    event_open(packets, track, SLICE_BEGIN, hitch->start_ns, "hitch",
               cause ? sentence : frame_class_name(hitch->class));
    free(sentence);
    event_add_number(packets, "frame", (int64_t)hitch->number);
    event_add_text(packets, "class", frame_class_name(hitch->class));
    event_add_number(packets, "lost_ns", hitch_lost_ns(hitch));
    if (cause) {
        event_add_text(packets, "kind", kind_label(cause->kind, cause->state));
        event_add_text(packets, "thread", cause->thread_group.name);
        event_add_number(packets, "excess_ns", cause->excess_ns);
        event_add_stack(packets, "stack", cause->stack);
    }
    event_close_slice(packets, track, hitch->end_ns);
}

static void write_path(struct perfetto *trace, const struct settled_frame *settled) {
    struct packets *packets = &trace->packets;
    uint64_t track = stream_track(packets, settled->stream, TRACK_OF_SLICES, " critical path");
    struct walked_frame frame;
    walk_frame(&frame, settled->evidence);
    for (size_t index = frame.path.steps.count; index--;) {
        const struct step *step = &frame.path.steps.items[index];
        struct thread_group group = thread_group_in(&frame, step->thread);
        const char *thread = group.name;
        const char *kind = kind_label(step->kind, step_state(step));
        char name[2 * NAME_MAX_BYTES + 3];
        snprintf(name, sizeof name, "%s: %s", thread, kind);
        event_open(packets, track, SLICE_BEGIN, step->start_ns, "path", name);
        event_add_number(packets, "frame", (int64_t)settled->frame->number);
        event_add_text(packets, "thread", thread);
        event_add_text(packets, "process", group.other_process);
        event_add_text(packets, "kind", kind);
        event_add_stack(packets, "stack", renames_find(trace->renames, step_stack(step)));
        event_close_slice(packets, track, step->end_ns);
    }
    walked_frame_free(&frame);
}

static void take_settled(void *context, const struct settled_frame *settled) {
    bool is_hitch = settled->frame->class >= FRAME_LATE;
    if (settled->evidence && (is_hitch || !settled->evidence->unkept_ns))
        write_path(context, settled);
}

/* A hang that the run ends in is no frame, so this is all that shows it. */
static void write_stall(struct packets *packets, const struct stream_report *stream, const struct stall *stall,
                        int64_t until_ns) {
    uint64_t track = stream_track(packets, stream, TRACK_OF_SLICES, " stalls");
    event_open(packets, track, SLICE_BEGIN, stall->start_ns, "stall", stall->ended ? "stall" : "stall, to the end");
    ARRAY_EACH (thread, stall->threads) {
        char key[NAME_MAX_BYTES + 16];
        snprintf(key, sizeof key, "%s #%u", thread->thread_group.name, thread->serial);
        event_add_stack(packets, key, thread->stack);
    }
    event_close_slice(packets, track, min_ns(stall->end_ns, until_ns));
}

static void write_trace_line(struct packets *packets, const struct trace_line *line) {
    const struct trace_entry *trace = &line->trace;
    const char *colon = strchrnul(trace->site, ':');
    char text[NAME_MAX_BYTES + 3 + JD_MESSAGE_BYTES];
    char *message = text + sprintf(text, "[%.*s]", (int)min_ns(colon - trace->site, NAME_MAX_BYTES), trace->site);
    size_t length = jd_render(message, *colon ? colon + 1 : "", trace->words.values, trace->words.count);
    if (length && message[length - 1] == '\n')
        message[--length] = '\0';
    for (char *nul = message; (nul = memchr(nul, '\0', length - (size_t)(nul - message)));)
        *nul = '?';
    utf8_repair(text);
    uint64_t thread = trace->pid && trace->tid ? thread_track(packets, trace->pid, trace->tid, trace->thread) : 0;
    uint64_t track = child_track(packets, thread, 0, TRACK_OF_SLICES, trace->thread, " traces");
    event_open(packets, track, INSTANT, line->time_ns, "trace", text);
    event_close(packets);
}

struct perfetto *perfetto_begin(FILE *out, struct analysis_options *options, cause_describer *describe_cause) {
    struct perfetto *trace = allocate(sizeof *trace);
    trace->packets.out = out;
    trace->from_ns = options->from_ns;
    trace->to_ns = options->to_ns;
    trace->describe_cause = describe_cause;
    options->keeps_traces = true;
    options->path = (struct path_request){{1, UINT64_MAX}, CHOOSE_ALL};
    options->on_start = take_start;
    options->on_entry = take_entry;
    options->on_frame = take_frame;
    options->on_settled = take_settled;
    options->on_picture = take_picture;
    options->context = options->picture_context = trace;
    return trace;
}

void perfetto_end(struct perfetto *trace, const struct report *report) {
    struct time_range range = range_from(trace, report->start_ns);
    threads_write(&trace->threads, &trace->packets, range);
    gpu_write_work(&trace->threads, &trace->packets, range);
    counters_write(&trace->counters, &trace->threads, &trace->packets, range);
    ARRAY_EACH (line, report->traces.lines)
        if (time_range_holds(range, line->time_ns, line->time_ns))
            write_trace_line(&trace->packets, line);
    /* Only now are the causes of pooled hitches final. */
    ARRAY_EACH (stream, report->streams)
        ARRAY_EACH (hitch, (*stream)->hitches)
            write_hitch(trace, *stream, hitch);
    ARRAY_EACH (stall, report->stalls)
        ARRAY_EACH (stream, report->streams)
            if ((*stream)->id == stall->stream)
                write_stall(&trace->packets, *stream, stall, range.end_ns);
    /* An empty file is no trace. */
    if (!trace->packets.has_begun)
        child_track(&trace->packets, 0, 0, TRACK_OF_SLICES, "", "frames");
}

uint64_t perfetto_threads_left_out(const struct perfetto *trace) {
    return threads_left_out(&trace->threads);
}

void perfetto_free(struct perfetto *trace) {
    threads_free(&trace->threads);
    gathered_gpu_free(&trace->gpu);
    counters_free(&trace->counters);
    packets_free(&trace->packets);
    free(trace);
}
