#include "recorder/sources/proc/stall_dump.h"

#include "base/units.h"
#include "recorder/sources/proc/cycle_watch.h"

enum { FEWEST_PRESENTS_TO_STALL = 3 };

static const char *pause_since(const struct live_process *process, int64_t time_ns) {
    ARRAY_EACH (pause, process->pauses)
        if (pause->depth || pause->event.end_ns > time_ns)
            return pause->event.text;
    return NULL;
}

static bool has_pending_handover(const struct live_process *process) {
    ARRAY_EACH (op, process->ops)
        if (!strcmp(op->name, "handover"))
            return true;
    return false;
}

static int64_t stall_due_ns(const struct live_stream *stream, const struct source_context *context) {
    if (!context->options.stall_ns || stream->dumped || stream->presents < FEWEST_PRESENTS_TO_STALL ||
        context->sink.shedding)
        return TIME_MAX;
    if (live_stream_has_cycles(stream)) {
        int64_t usual_ns = max_ns(stream->cycle.period_ns, cycle_budget_ns(&stream->cycle));
        int64_t least_ns = 2 * usual_ns + (stream->source == JD_SOURCE_TIMER ? TIMER_PAUSE_NS : 0);
        return stream->open_since_ns + max_ns(context->options.stall_ns, least_ns);
    }
    return stream->awake_ns +
           max_ns(context->options.stall_ns, min_ns(stream->period_ns * stream->hold, TIME_MAX / 4) * 2);
}

static bool is_alive(const struct live_process *process, uint32_t thread) {
    for (size_t index = 0; index < process->slot_count; index++)
        if (SHARED_LOAD(process->view.memory->slots[index].thread) == thread)
            return true;
    return false;
}

/* A silent window is unused, not hung, if its thread went on to draw another window, or left that to other threads. */
static bool is_unused(const struct live_process *process, const struct live_stream *stream, int64_t stall_ns) {
    ARRAY_EACH (other, process->streams)
        if (!live_stream_has_cycles(other) && other->last_ns - stream->last_ns > stall_ns / 2 + stream->period_ns &&
            (other->presenter == stream->presenter || !is_alive(process, stream->presenter)))
            return true;
    return false;
}

/* Silence between cycles is a rest. A stream can only stall while its thread is inside a cycle. */
static bool follow_open_cycle(const struct live_process *process, struct live_stream *stream, int64_t now_ns) {
    bool is_open = false;
    for (size_t index = 0; now_ns >= cycle_watch_due_ns(stream) && index < process->slot_count; index++) {
        const struct jd_slot *slot = &process->view.memory->slots[index];
        is_open |= SHARED_LOAD(slot->thread) == stream->presenter &&
                   SHARED_LOAD(slot->open_cycle) == jd_cycle_tag(stream->source, stream->key);
    }
    if (!is_open || !stream->open_since_ns)
        stream->open_since_ns = is_open ? now_ns : 0;
    return is_open;
}

static bool may_stall(const struct thread_sampler *sampler, struct live_stream *stream, int64_t now_ns) {
    if (stream->closed_ns)
        return false;
    if (live_stream_has_cycles(stream))
        return follow_open_cycle(sampler->process, stream, now_ns);
    return stream->moving && !is_unused(sampler->process, stream, sampler->context->options.stall_ns);
}

static void dump(struct thread_sampler *sampler, const struct live_stream *stream, int64_t starved_ns, bool is_stopped,
                 const struct poll_time *time) {
    const struct live_process *process = sampler->process;
    struct sink *sink = &sampler->context->sink;
    if (process->watchable)
        thread_sampler_dump(sampler, time->now_ns);
    bool has_cycles = live_stream_has_cycles(stream);
    struct stall_entry stall = {stream->id,
                                stream->presenter,
                                has_cycles ? stream->open_since_ns : stream->last_time_ns,
                                time->late_ns,
                                pause_since(process, stream->last_ns),
                                has_pending_handover(process),
                                is_stopped,
                                starved_ns,
                                !has_cycles && !stream->has_rested};
    sink_add_entry(sink, &(struct entry){ENTRY_STALL, time->now_ns, .stall = stall});
    sink->batch->urgent = true;
}

int64_t dump_stalls(struct thread_sampler *sampler, const struct standstill *standstill, bool is_stopped,
                    const struct poll_time *time) {
    int64_t next_ns = TIME_MAX;
    ARRAY_EACH (stream, sampler->process->streams) {
        if (!may_stall(sampler, stream, time->now_ns))
            continue;
        if (time->now_ns >= stall_due_ns(stream, sampler->context)) {
            dump(sampler, stream, standstill_starved_ns(standstill, time), is_stopped, time);
            stream->dumped = true;
        }
        /* Before these can stall, a late frame or the bell brings a round. */
        if (stream->id != sampler->process->next_frame.stream &&
            !(stream->seen_idle && sampler->process->awaits_activity))
            next_ns = min_ns(next_ns, stall_due_ns(stream, sampler->context));
    }
    return next_ns;
}
