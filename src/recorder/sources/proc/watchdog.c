/* The /proc source, or watchdog: samples a process's threads from outside while one of its frames is overdue, and dumps
 * them all if that lasts.
 *
 *     present      due                               stall_ns          present
 *     |------------|-s-s-s-s--s--s---s----s-----s----|dump---s-------s-|          s: a sample of each thread
 */
#include "base/memory.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/proc/thread_sampler.h"

static const int64_t SAMPLE_EVERY_NS = 2 * MILLISECOND;
static const int64_t SLOWEST_SAMPLE_NS = 100 * MILLISECOND;
/* A frame that is only just over its time is jitter. */
static const int64_t GRACE_NS = 600 * MICROSECOND;
static const int64_t SHORTEST_DUE_NS = 4 * MILLISECOND;
static const int64_t FIRST_DUE_NS = 20 * MILLISECOND;
/* How long a stream is watched while another of its process carries on. */
static const int64_t SIDE_STREAM_NS = 2 * SECOND;

enum { FEWEST_PRESENTS_TO_STALL = 3 };

struct watchdog {
    struct source_context *context;
    struct map processes; /* struct watched_process, by process id */
};

struct watched_process {
    struct thread_sampler sampler;
    int64_t next_sample_ns;
    int64_t stopped_since_ns;
    bool sampling, noted_unwatched;
};

static void end_stop(struct watched_process *watched, int64_t time_ns) {
    if (watched->stopped_since_ns)
        sink_add_event(
            &watched->sampler.context->sink,
            &(struct event){watched->stopped_since_ns, time_ns, watched->sampler.process->id, .type = EVENT_STOP});
    watched->stopped_since_ns = 0;
}

static void sample_process(struct watched_process *watched, int64_t now_ns, int64_t overdue_ns) {
    watched->sampling = true;
    if (proc_is_stopped(watched->sampler.process->pid)) {
        watched->stopped_since_ns = watched->stopped_since_ns ? watched->stopped_since_ns : now_ns;
    } else {
        end_stop(watched, now_ns);
        thread_sampler_sample(&watched->sampler, now_ns);
    }
    /* Samples grow rarer as a hang lasts, and never take more than a tenth of a core. */
    int64_t pause_ns =
        max_ns(clamp_ns(overdue_ns / 32, SAMPLE_EVERY_NS, SLOWEST_SAMPLE_NS), 9 * (monotonic_ns() - now_ns));
    watched->next_sample_ns = now_ns + min_ns(pause_ns, SLOWEST_SAMPLE_NS);
}

static void end_sampling(struct watched_process *watched, int64_t now_ns) {
    if (!watched->sampling)
        return;
    watched->sampling = false;
    watched->sampler.process->overdue_ended_ns = now_ns;
    end_stop(watched, now_ns);
    thread_sampler_flush(&watched->sampler);
}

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

static void dump_stall(struct watched_process *watched, struct live_stream *stream, const struct poll_time *time) {
    const struct live_process *process = watched->sampler.process;
    struct sink *sink = &watched->sampler.context->sink;
    if (process->watchable)
        thread_sampler_dump(&watched->sampler, time->now_ns);
    sink_add_entry(sink, &(struct entry){ENTRY_STALL, time->now_ns,
                                         .stall = {stream->id, stream->presenter, stream->last_time_ns, time->late_ns,
                                                   pause_since(process, stream->last_ns), has_pending_handover(process),
                                                   watched->stopped_since_ns != 0}});
    sink->batch->urgent = true;
    stream->dumped = true;
}

static int64_t due_ns(const struct live_stream *stream) {
    int64_t expected_ns = stream->period_ns ? stream->period_ns * stream->hold + GRACE_NS : FIRST_DUE_NS;
    return stream->awake_ns + max_ns(expected_ns, SHORTEST_DUE_NS);
}

static int64_t stall_due_ns(const struct live_stream *stream, const struct source_context *context) {
    if (!context->options.stall_ns || stream->dumped || stream->presents < FEWEST_PRESENTS_TO_STALL ||
        context->sink.shedding)
        return TIME_MAX;
    return stream->awake_ns +
           max_ns(context->options.stall_ns, min_ns(stream->period_ns * stream->hold, TIME_MAX / 4) * 2);
}

/* A program that draws on demand owes no frame while it waits for input. */
static void excuse_if_idle(const struct live_process *process, struct sink *sink, struct live_stream *stream,
                           int64_t now_ns) {
    bool idle = false;
    for (size_t index = 0; index < process->slot_count; index++) {
        const struct jd_slot *slot = &process->view.memory->slots[index];
        idle |= SHARED_LOAD(slot->thread) == stream->presenter && SHARED_LOAD(slot->idle);
    }
    if (idle)
        stream->awake_ns = now_ns;
    if (idle != stream->seen_idle)
        sink_add_motion(sink, stream->id, !idle, now_ns);
    stream->seen_idle = idle;
}

/* Returns when the next frame, sample or stall is due. */
static int64_t check_streams(struct watched_process *watched, const struct poll_time *time) {
    struct live_process *process = watched->sampler.process;
    struct source_context *context = watched->sampler.context;
    int64_t now_ns = time->now_ns;
    int64_t latest_present_ns = 0;
    ARRAY_EACH (stream, process->streams)
        latest_present_ns = max_ns(latest_present_ns, stream->last_ns);
    int64_t next_ns = TIME_MAX;
    int64_t overdue_ns = TIME_MAX;
    ARRAY_EACH (stream, process->streams) {
        if (stream->closed_ns || !stream->moving || latest_present_ns - stream->last_ns > SIDE_STREAM_NS)
            continue;
        if (now_ns >= due_ns(stream) && context->options.on_demand)
            excuse_if_idle(process, &context->sink, stream, now_ns);
        if (now_ns >= due_ns(stream))
            overdue_ns = min_ns(overdue_ns, now_ns - due_ns(stream));
        else
            next_ns = min_ns(next_ns, due_ns(stream));
    }

    if (overdue_ns == TIME_MAX || !process->watchable) {
        end_sampling(watched, now_ns);
    } else {
        if (now_ns >= watched->next_sample_ns || !watched->sampling)
            sample_process(watched, now_ns, overdue_ns);
        next_ns = min_ns(next_ns, watched->next_sample_ns);
    }

    ARRAY_EACH (stream, process->streams) {
        if (stream->closed_ns || !stream->moving || latest_present_ns - stream->last_ns > SIDE_STREAM_NS)
            continue;
        /* A window that is silent while another of its process goes on drawing is unused, not hung. */
        if (latest_present_ns - stream->last_ns > context->options.stall_ns / 2 + stream->period_ns)
            continue;
        if (now_ns >= stall_due_ns(stream, context))
            dump_stall(watched, stream, time);
        next_ns = min_ns(next_ns, stall_due_ns(stream, context));
    }
    return next_ns;
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct watchdog *watchdog = state;
    struct watched_process *watched = map_get_pointer(&watchdog->processes, process->id);
    if (!watched) {
        watched = allocate(sizeof *watched);
        watched->sampler = (struct thread_sampler){watchdog->context, .process = process};
        map_put_pointer(&watchdog->processes, process->id, watched);
    }
    if (time->last) {
        end_sampling(watched, monotonic_ns());
        thread_sampler_free(&watched->sampler);
        free(watched);
        map_put(&watchdog->processes, process->id, 0);
        return TIME_MAX;
    }
    if (!process->watchable && process->streams.count && time->now_ns - process->start_ns > SECOND / 2 &&
        !watched->noted_unwatched && segment_is_in_use(process->fd)) {
        watched->noted_unwatched = true;
        sink_add_note(&watchdog->context->sink, NOTE_UNWATCHED, process->name);
    }
    return check_streams(watched, time);
}

static void *start(struct source_context *context) {
    struct watchdog *watchdog = allocate(sizeof *watchdog);
    watchdog->context = context;
    return watchdog;
}

static void stop(void *state) {
    struct watchdog *watchdog = state;
    map_free(&watchdog->processes);
    free(watchdog);
}

const struct source PROC_SOURCE = {start, poll_process, .stop = stop};
