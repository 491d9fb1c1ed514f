/* The /proc source, or watchdog: samples a process's threads from outside while one of its frames is overdue, and dumps
 * them all if that lasts.
 *
 *     present      due                               stall_ns          present
 *     |------------|-s-s-s-s--s--s---s----s-----s----|dump---s-------s-|          s: a sample of each thread
 */
#include "base/memory.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/tasks.h"
#include "recorder/sources/proc/cycle_watch.h"
#include "recorder/sources/proc/early_sampling.h"
#include "recorder/sources/proc/stall_dump.h"

static const int64_t SAMPLE_EVERY_NS = 2 * MILLISECOND;
static const int64_t SLOWEST_SAMPLE_NS = 100 * MILLISECOND;
static const int64_t AT_REST_AFTER_NS = 3 * SECOND, SAMPLE_AT_REST_NS = 1050 * MILLISECOND;
/* A frame that is only just over its time is jitter. */
static const int64_t GRACE_NS = 600 * MICROSECOND;
static const int64_t SHORTEST_DUE_NS = 4 * MILLISECOND;
static const int64_t FIRST_DUE_NS = 20 * MILLISECOND;
/* How long a stream is watched while another of its process carries on. */
static const int64_t SIDE_STREAM_NS = 2 * SECOND;

struct watchdog {
    struct source_context *context;
    struct map processes; /* struct watched_process, by process id */
    struct standstill standstill;
    const struct batch *seen_batch; /* the open batch at the end of the last round, and its items then */
    size_t seen_items;
};

struct watched_process {
    struct thread_sampler sampler;
    struct early_sampling early;
    int64_t next_sample_ns, next_access_check_ns;
    int64_t stopped_since_ns;
    int64_t stirred_ns;           /* the last sample in which a thread was runnable, or newly blocked */
    int64_t shared_standstill_ns; /* the end of the last standstill that it was found to share */
    bool noted_unwatched;
};

static void end_stop(struct watched_process *watched, int64_t time_ns) {
    if (watched->stopped_since_ns)
        sink_add_event(
            &watched->sampler.context->sink,
            &(struct event){watched->stopped_since_ns, time_ns, watched->sampler.process->id, .type = EVENT_STOP});
    watched->stopped_since_ns = 0;
}

/* A program that is paused or hidden may present nothing for hours. Once none of its threads has stirred for long,
 * samples grow rare. No bell rings for a thread that goes from a wrapped call to another kind of block. */
static int64_t pause_at_rest_ns(struct watched_process *watched, int64_t now_ns) {
    if (watched->sampler.saw_change || watched->stopped_since_ns)
        watched->stirred_ns = now_ns;
    return clamp_ns(now_ns - watched->stirred_ns - AT_REST_AFTER_NS, 0, SAMPLE_AT_REST_NS);
}

static void sample_process(struct watched_process *watched, int64_t now_ns, int64_t overdue_ns) {
    struct live_process *process = watched->sampler.process;
    if (!process->overdue_since_ns)
        process->overdue_since_ns = watched->stirred_ns = now_ns;
    if (process_is_stopped(process->pid)) {
        watched->stopped_since_ns = watched->stopped_since_ns ? watched->stopped_since_ns : now_ns;
        process->signalled_ns = now_ns;
    } else {
        end_stop(watched, now_ns);
        thread_sampler_sample(&watched->sampler, now_ns);
    }
    /* Samples grow rarer as a hang lasts, and never take more than a tenth of a core. */
    int64_t pause_ns =
        max_ns(clamp_ns(overdue_ns / 32, SAMPLE_EVERY_NS, SLOWEST_SAMPLE_NS), 9 * (monotonic_ns() - now_ns));
    watched->next_sample_ns = now_ns + max_ns(min_ns(pause_ns, SLOWEST_SAMPLE_NS), pause_at_rest_ns(watched, now_ns));
}

/* Each false alarm costs a look at the whole machine. So after one, frames get a little longer, until the next hitch.
 */
static void learn_jitter(struct live_process *process, int64_t overdue_since_ns) {
    ARRAY_EACH (stream, process->streams) {
        if (stream->last_ns < overdue_since_ns || !stream->interval_count)
            continue;
        int64_t over_ns = stream->intervals_ns[(stream->interval_count - 1) % RECENT_INTERVALS] - stream->period_ns;
        if (over_ns > stream->period_ns / 3)
            stream->jitter_ns = 0;
        else if (over_ns > GRACE_NS)
            stream->jitter_ns = min_ns(max_ns(stream->jitter_ns, over_ns), stream->period_ns / 10);
    }
}

static void end_sampling(struct watched_process *watched, int64_t now_ns) {
    if (!watched->sampler.process->overdue_since_ns)
        return;
    learn_jitter(watched->sampler.process, watched->sampler.process->overdue_since_ns);
    watched->sampler.process->overdue_since_ns = 0;
    watched->sampler.process->overdue_ended_ns = now_ns;
    end_stop(watched, now_ns);
    thread_sampler_flush(&watched->sampler);
}

static int64_t allowed_ns(const struct live_stream *stream) {
    return max_ns(stream->period_ns ? stream->period_ns * stream->hold + GRACE_NS + stream->jitter_ns : FIRST_DUE_NS,
                  SHORTEST_DUE_NS);
}

static int64_t due_ns(const struct live_stream *stream) {
    return stream->awake_ns + allowed_ns(stream);
}

/* Leaves a stream that is on time to the collector, which needs no round to see its next frames come. */
static bool hand_to_collector(struct live_process *process, const struct live_stream *stream) {
    if (!process->rings_bell || !stream->moving || stream->interval_count < RECENT_INTERVALS)
        return false;
    process->next_frame =
        (struct next_frame){stream->id, due_ns(stream), allowed_ns(stream), process->next_frame.present_time};
    return true;
}

/* A program that draws on demand owes no frame while it waits for input. */
static void excuse_if_idle(const struct live_process *process, struct sink *sink, struct live_stream *stream,
                           int64_t now_ns) {
    bool idle = false;
    for (size_t index = 0; index < process->slot_count; index++) {
        const struct jd_slot *slot = &process->view.memory->slots[index];
        idle |= SHARED_LOAD(slot->thread) == stream->presenter && SHARED_LOAD(slot->idle);
    }
    if (idle || (stream->seen_idle && process->rings_bell))
        stream->awake_ns = now_ns;
    if (idle != stream->seen_idle)
        sink_add_motion(sink, stream->id, !idle, now_ns);
    stream->seen_idle = idle;
}

/* A stream that has only just come to rest may have dropped its moving state by accident, and then its frames count. */
static bool may_be_late(const struct live_stream *stream, int64_t now_ns) {
    return !stream->closed_ns &&
           (stream->moving || (stream->static_presents < 2 && now_ns - stream->last_ns < LONE_STATIC_NS));
}

/* Returns when the next frame, sample or stall is due. */
static int64_t check_streams(struct watched_process *watched, const struct standstill *standstill,
                             const struct poll_time *time) {
    struct live_process *process = watched->sampler.process;
    struct source_context *context = watched->sampler.context;
    int64_t now_ns = time->now_ns;
    int64_t latest_present_ns = 0;
    ARRAY_EACH (stream, process->streams)
        if (!live_stream_has_cycles(stream))
            latest_present_ns = max_ns(latest_present_ns, stream->last_ns);
    int64_t next_ns = TIME_MAX;
    int64_t overdue_ns = TIME_MAX;
    process->next_frame.stream = 0;
    process->awaits_activity = false;
    ARRAY_EACH (stream, process->streams) {
        if (live_stream_has_cycles(stream)) {
            early_sampling_note_overrun(&watched->early, stream);
            if (now_ns < cycle_watch_due_ns(stream))
                next_ns = min_ns(next_ns, cycle_watch_next_ns(stream, now_ns));
            else if (cycle_watch_is_on(stream, now_ns))
                overdue_ns = min_ns(overdue_ns, now_ns - cycle_watch_due_ns(stream));
            continue;
        }
        if (!may_be_late(stream, now_ns) || latest_present_ns - stream->last_ns > SIDE_STREAM_NS)
            continue;
        if ((now_ns >= due_ns(stream) || stream->seen_idle) && context->options.on_demand && stream->moving)
            excuse_if_idle(process, &context->sink, stream, now_ns);
        if (stream->seen_idle && stream->moving && process->rings_bell) {
            process->awaits_activity = true;
        } else if (now_ns < due_ns(stream)) {
            if (stream->last_ns != latest_present_ns || process->next_frame.stream ||
                !hand_to_collector(process, stream))
                next_ns = min_ns(next_ns, due_ns(stream));
        } else if (now_ns - due_ns(stream) < overdue_ns) {
            overdue_ns = now_ns - due_ns(stream);
            early_sampling_note_overdue(&watched->early, stream->awake_ns, due_ns(stream));
        }
    }

    if (overdue_ns == TIME_MAX || !process->watchable) {
        end_sampling(watched, now_ns);
        if (process->watchable)
            next_ns = min_ns(next_ns, early_sampling_poll(&watched->early, &watched->sampler, now_ns));
        /* Early sampling learns of a late frame's blocks a round after they are read. */
        if (process->overdue_ended_ns)
            next_ns = min_ns(next_ns, now_ns + BRISK_ROUND_NS);
    } else {
        if (now_ns >= watched->next_sample_ns || !process->overdue_since_ns)
            sample_process(watched, now_ns, overdue_ns);
        next_ns = min_ns(next_ns, watched->next_sample_ns);
    }
    return min_ns(next_ns, dump_stalls(&watched->sampler, standstill, watched->stopped_since_ns != 0, time));
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct watchdog *watchdog = state;
    struct watched_process *watched = map_get_pointer(&watchdog->processes, process->id);
    if (!watched) {
        watched = allocate(sizeof *watched);
        watched->sampler = (struct thread_sampler){watchdog->context, .process = process};
        map_put_pointer(&watchdog->processes, process->id, watched);
    }
    struct event stop;
    if (watched->shared_standstill_ns != watchdog->standstill.end_ns &&
        standstill_held(&watchdog->standstill, process, time->now_ns, &stop)) {
        watched->shared_standstill_ns = watchdog->standstill.end_ns;
        sink_add_event(&watchdog->context->sink, &stop);
    }
    if (time->last) {
        end_sampling(watched, monotonic_ns());
        thread_sampler_flush(&watched->sampler);
        thread_sampler_free(&watched->sampler);
        free(watched);
        map_put(&watchdog->processes, process->id, 0);
        return TIME_MAX;
    }
    /* The process's address space may have been locked at the first try. */
    if (!process->watchable && process->streams.count && time->now_ns >= watched->next_access_check_ns) {
        process->watchable = process_can_be_watched(process);
        watched->next_access_check_ns = time->now_ns + (watched->noted_unwatched ? 5 * SECOND : SECOND / 10);
    }
    if (!process->watchable && process->streams.count && time->now_ns - process->start_ns > SECOND / 2 &&
        !watched->noted_unwatched && segment_is_in_use(process->fd)) {
        watched->noted_unwatched = true;
        sink_add_note(&watchdog->context->sink, NOTE_UNWATCHED, process->name);
    }
    return check_streams(watched, &watchdog->standstill, time);
}

static void take_new_events(struct watchdog *watchdog) {
    const struct batch *batch = watchdog->context->sink.batch;
    for (size_t index = batch == watchdog->seen_batch ? watchdog->seen_items : 0; index < batch->items.count; index++) {
        const struct entry *entry = &batch->items.items[index].entry;
        struct watched_process *watched =
            entry->type == ENTRY_EVENT ? map_get_pointer(&watchdog->processes, entry->event.process) : NULL;
        if (watched)
            early_sampling_take(&watched->early, watched->sampler.process, &entry->event);
    }
    watchdog->seen_batch = batch;
    watchdog->seen_items = batch->items.count;
}

static int64_t end_round(void *state, const struct poll_time *time) {
    struct watchdog *watchdog = state;
    standstill_update(&watchdog->standstill, time);
    take_new_events(watchdog);
    return standstill_awaits_evidence(&watchdog->standstill, time->now_ns) ? time->now_ns + BRISK_ROUND_NS : TIME_MAX;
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

const struct source PROC_SOURCE = {start, poll_process, end_round, .stop = stop};
