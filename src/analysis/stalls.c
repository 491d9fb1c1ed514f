/* A program that marks stillness only by each present's flag cannot say that a scroll has ended until it presents
 * again. A stall that such a static present ends is withdrawn. Where the stream has had static presents before, the
 * dump is announced only once the stall is confirmed or has lasted as long as a gap.
 *
 * A timer loop's cycle lasts until its thread waits for the timer again, so a loop that was left looks like one that
 * hangs. Its stall counts only if the thread waits for a held lock, or once the cycle has ended and was judged late. */
#include "analysis/stalls.h"

#include "analysis/frames/verdict.h"
#include "base/units.h"

enum { MAX_STALL_THREADS = JD_MAX_SLOTS };

static void tell(const struct stream *stream, const struct stall *stall) {
    const struct analysis_options *options = &stream->analysis->options;
    if (options->on_stall)
        options->on_stall(options->context, stream->report, stall);
}

static void announce(const struct stream *stream, struct stall *stall) {
    struct stall as_dumped = *stall;
    as_dumped.ended = false;
    if (!stall->announced)
        tell(stream, &as_dumped);
    stall->announced = true;
}

static void confirm(const struct stream *stream, struct stall *stall) {
    stall->by_flag_alone = stall->may_be_rest = false;
    announce(stream, stall);
    tell(stream, stall);
}

static void withdraw(const struct stream *stream, struct stall *stall) {
    struct analysis *analysis = stream->analysis;
    stall->withdrawn = true;
    if (stall->announced)
        tell(stream, stall);
    size_t index = (size_t)(stall - analysis->report.stalls.items);
    ARRAY_FREE(stall->threads);
    ARRAY_REMOVE(analysis->report.stalls, index, 1);
    ARRAY_EACH (other, analysis->active)
        (*other)->open_stall -= (*other)->open_stall > index;
}

static struct stall *open_stall(const struct stream *stream) {
    return stream->open_stall ? &stream->analysis->report.stalls.items[stream->open_stall - 1] : NULL;
}

void stalls_end_stream(struct stream *stream, int64_t time_ns) {
    struct stall *stall = open_stall(stream);
    if (stall)
        stall->end_ns = max_ns(time_ns, stall->dump_ns);
    stream->open_stall = 0;
}

void stalls_withdraw_open(struct stream *stream) {
    struct stall *stall = open_stall(stream);
    stream->open_stall = 0;
    if (stall)
        withdraw(stream, stall);
}

void stalls_take_present(struct stream *stream, const struct present *present) {
    struct stall *stall = open_stall(stream);
    stream->has_static |= !present->moving;
    if (!stall)
        return;
    stalls_end_stream(stream, present->time_ns);
    stall->ended = true;
    if (stall->may_be_rest && present->cycle.flags & JD_CYCLE_RESUMED) {
        withdraw(stream, stall);
    } else if (present->moving || !stall->by_flag_alone) {
        confirm(stream, stall);
    } else {
        stream->awaits_verdict_ns = present->time_ns;
    }
}

void stalls_take_verdict(struct stream *stream, const struct frame *frame) {
    if (frame->present.time_ns > stream->awaits_verdict_ns)
        return;
    ARRAY_EACH (stall, stream->analysis->report.stalls) {
        if (stall->stream != stream->report->id || stall->start_ns != frame->start_ns || !stall->ended ||
            !stall->by_flag_alone)
            continue;
        if (frame->class == FRAME_STATIC)
            withdraw(stream, stall);
        else
            confirm(stream, stall);
        return;
    }
}

static struct stall_thread presenter_of(const struct stall *stall) {
    ARRAY_EACH (thread, stall->threads)
        if (thread->serial == stall->presenter)
            return *thread;
    return (struct stall_thread){0};
}

/* With no history kept, a stream's new stall takes the place of its last, unless that awaits its verdict. */
static struct stall *place_for_stall(struct analysis *analysis, uint32_t stream) {
    ARRAY_EACH (stall, analysis->report.stalls) {
        if (!analysis->options.summary_only)
            break;
        if (stall->stream == stream && !(stall->ended && stall->by_flag_alone)) {
            ARRAY_FREE(stall->threads);
            return stall;
        }
    }
    ARRAY_PUSH(analysis->report.stalls, (struct stall){0});
    return &ARRAY_LAST(analysis->report.stalls);
}

void stalls_add_dump(struct analysis *analysis, struct stream *stream, const struct entry *entry) {
    if (stream && stream->judge && is_in_range(analysis, entry->stall.start_ns, entry->time_ns) &&
        !secondary_window_is_idle(&analysis->windows, &stream->window, entry->time_ns)) {
        stalls_end_stream(stream, entry->time_ns);
        struct stall dump = {entry->stall.stream,
                             entry->stall.presenter,
                             entry->stall.start_ns,
                             entry->time_ns,
                             entry->time_ns,
                             .by_flag_alone = entry->stall.by_flag_alone,
                             .recorder_starved_ns = entry->stall.recorder_starved_ns,
                             .recorder_late_ns = entry->stall.recorder_late_ns,
                             .pause = entry->stall.pause,
                             .handover = entry->stall.handover,
                             .stopped = entry->stall.stopped};
        if (jd_stream_kind_of(stream->report->source) == JD_STREAM_SOUND)
            timelines_note_sound_thread(&analysis->timelines, thread_key(stream->process, dump.presenter));
        ARRAY_EACH (seen, analysis->stall_threads) {
            struct thread_group thread_group =
                timelines_thread_group(&analysis->timelines, event_thread(seen), entry->time_ns, seen->process);
            ARRAY_PUSH(dump.threads,
                       (struct stall_thread){seen->thread, thread_group, seen->flags & THREAD_RUNNABLE, seen->wait,
                                             seen->sync_object, (uint32_t)seen->lock_holder, seen->stack, seen->text});
        }
        struct stall_thread presenter = presenter_of(&dump);
        dump.may_be_rest =
            stream->report->source == JD_SOURCE_TIMER && (!presenter.holder || presenter.wait == JD_WAIT_JOIN);
        struct stall *stall = place_for_stall(analysis, entry->stall.stream);
        *stall = dump;
        stream->open_stall = (size_t)(stall - analysis->report.stalls.items) + 1;
        if (!stall->may_be_rest && (!stall->by_flag_alone || !stream->has_static || presenter.holder))
            announce(stream, stall);
    }
    analysis->stall_threads.count = 0;
}

void stalls_explain_xruns(struct stream *stream) {
    ARRAY_EACH (stall, stream->analysis->report.stalls) {
        if (stall->stream != stream->report->id || stall->ended ||
            jd_stream_kind_of(stream->report->source) != JD_STREAM_SOUND)
            continue;
        struct stall_thread presenter = presenter_of(stall);
        sound_add_hang(&stream->sound, stall->start_ns, presenter.running ? JD_WAIT_NONE : presenter.wait);
    }
}

void stalls_forget_stream(struct report *report, uint32_t stream) {
    for (size_t index = report->stalls.count; index--;) {
        if (report->stalls.items[index].stream != stream)
            continue;
        ARRAY_FREE(report->stalls.items[index].threads);
        ARRAY_REMOVE(report->stalls, index, 1);
    }
}

/* A program that takes a while to shut down has not hung, unless it had stalled for long when it was asked to end. */
static void note_exits(struct analysis *analysis, const struct entry *entry) {
    ARRAY_EACH (stall, analysis->report.stalls) {
        const struct stream *stream = map_get_pointer(&analysis->streams, stall->stream);
        if (entry->end.pid && stream->report->pid == entry->end.pid)
            stall->exited = !stall->ended && entry->end.wait_status == 0;
        stall->exited &= entry->end.requested_ns - stall->start_ns < LEAST_HANG_NS;
    }
}

void stalls_take_entry(struct analysis *analysis, const struct entry *entry) {
    if (entry->type == ENTRY_STALL_THREAD && analysis->stall_threads.count < MAX_STALL_THREADS &&
        entry->event.wait < JD_WAITS)
        ARRAY_PUSH(analysis->stall_threads, entry->event);
    const struct stream *ending =
        entry->type == ENTRY_STREAM_END ? map_get_pointer(&analysis->streams, entry->stream.id) : NULL;
    if (ending && ending->open_stall)
        open_stall(ending)->exited = entry->stream.exited;
    if (entry->type == ENTRY_END)
        note_exits(analysis, entry);
    if (entry->type != ENTRY_SETTLED)
        return;
    ARRAY_EACH (stream, analysis->active) {
        struct stall *stall = open_stall(*stream);
        if (stall && !stall->may_be_rest && entry->time_ns - stall->start_ns >= GAP_NS)
            announce(*stream, stall);
    }
}
