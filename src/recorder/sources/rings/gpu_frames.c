/* Goal: place the GPU's timestamps on the CPU's clock, and sum them by frame.
 *
 * The clocks differ by an offset, which the program reads once a second where its driver can tell. Each piece of work
 * also bounds the offset: it cannot have begun before it was asked for, nor ended after it was read. The offset is
 * moved as little as keeps it within those bounds. That alone serves a driver that cannot tell, and follows a wrap.
 *
 * A frame has the work that its timer was given between the present before and its own. Its GPU time is the length of
 * the union of that work, so queues that ran side by side count once. */
#include "recorder/sources/rings/gpu_frames.h"

#include "base/memory.h"
#include "base/units.h"

/* Work that is longer than the time in which it must lie, by more than this and a thousandth, has false timestamps. */
static const int64_t CLOCK_ERROR_NS = 200 * MICROSECOND;

enum { MAX_TIMERS = 32, MAX_WORK = 4096, MAX_PRESENTS = 1024, ENOUGH_PRESENTS = 16 };

struct gpu_work {
    int64_t submitted_ns, start_ns, end_ns;
    bool is_untimed;
};

struct gpu_timer {
    uint32_t id;
    uint32_t thread; /* that last reported its progress, or 0 */
    bool has_offset;
    uint64_t offset_ns; /* added to the GPU's clock, modulo 2^64 */
    int64_t last_end_ns;
    ARRAY(struct gpu_work) work;        /* that no frame has taken yet */
    ARRAY(struct gpu_present) presents; /* whose work is not all in */
};

static void free_timer(struct gpu_timer *timer) {
    ARRAY_FREE(timer->work);
    ARRAY_FREE(timer->presents);
    free(timer);
}

static size_t place_for(struct gpu_frames *frames, uint32_t id) {
    for (size_t place = 0; place < frames->timers.count; place++)
        if (frames->timers.items[place]->id == id)
            return place;
    if (frames->timers.count == MAX_TIMERS) {
        free_timer(frames->timers.items[0]);
        ARRAY_REMOVE(frames->timers, 0, 1);
    }
    ARRAY_PUSH(frames->timers, allocate(sizeof(struct gpu_timer)));
    ARRAY_LAST(frames->timers)->id = id;
    return frames->timers.count - 1;
}

static struct gpu_timer *timer_for(struct gpu_frames *frames, uint32_t id) {
    size_t place = place_for(frames, id);
    return frames->timers.items[place];
}

void gpu_frames_take_clock(struct gpu_frames *frames, uint32_t id, int64_t time_ns, uint64_t gpu_ns) {
    struct gpu_timer *timer = timer_for(frames, id);
    timer->offset_ns = (uint64_t)time_ns - gpu_ns;
    timer->has_offset = true;
}

static struct gpu_work place_work(struct gpu_timer *timer, const struct gpu_reading *reading) {
    const struct jd_record_gpu_work *record = reading->record;
    int64_t room_ns = max_ns(reading->read_ns - reading->earliest_ns, 0);
    if (record->flags & JD_GPU_UNTIMED || record->length_ns > (uint64_t)(room_ns + room_ns / 1000 + CLOCK_ERROR_NS))
        return (struct gpu_work){reading->submitted_ns, .is_untimed = true};
    int64_t length_ns = min_ns((int64_t)record->length_ns, room_ns);
    int64_t start_ns = timer->has_offset ? (int64_t)(record->start_ns + timer->offset_ns) : 0;
    start_ns = clamp_ns(start_ns, reading->read_ns - room_ns, reading->read_ns - length_ns);
    timer->offset_ns = (uint64_t)start_ns - record->start_ns;
    timer->has_offset = true;

    struct gpu_work work = {reading->submitted_ns, start_ns, start_ns + length_ns, false};
    /* Such a driver has no other clients, so it starts on work as soon as it has it and is free. */
    if (record->flags & JD_GPU_STAMPS_LATE)
        work.start_ns = min_ns(work.start_ns, max_ns(reading->submitted_ns, timer->last_end_ns));
    timer->last_end_ns = work.end_ns;
    return work;
}

void gpu_frames_take_work(struct gpu_frames *frames, struct sink *sink, uint32_t process,
                          const struct gpu_reading *reading) {
    struct gpu_timer *timer = timer_for(frames, reading->record->head.word);
    struct gpu_work work = place_work(timer, reading);
    if (timer->work.count == MAX_WORK) {
        ARRAY_REMOVE(timer->work, 0, MAX_WORK / 2);
        timer->work.items[0].is_untimed = true;
    }
    ARRAY_PUSH(timer->work, work);
    if (!work.is_untimed)
        sink_add_event(sink, &(struct event){work.start_ns, work.end_ns, process, reading->record->thread,
                                             EVENT_GPU_WORK, .submission = reading->record->submission,
                                             .submitted_ns = (uint64_t)work.submitted_ns});
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct gpu_work *)a)->start_ns, ((const struct gpu_work *)b)->start_ns);
}

static void end_frame(struct gpu_frames *frames, struct gpu_timer *timer, struct sink *sink,
                      const struct gpu_present *present) {
    int64_t busy_ns = 0, done_ns = 0;
    bool is_whole = true;
    size_t kept = 0;
    ARRAY_SORT(timer->work, by_start);
    ARRAY_EACH (work, timer->work) {
        if (work->submitted_ns > present->recorded_ns) {
            timer->work.items[kept++] = *work;
            continue;
        }
        is_whole &= !work->is_untimed;
        busy_ns += max_ns(work->end_ns - max_ns(work->start_ns, done_ns), 0);
        done_ns = max_ns(done_ns, work->end_ns);
    }
    bool had_work = kept < timer->work.count;
    timer->work.count = kept;
    if (!had_work || present->is_first)
        return;
    if (!is_whole || sink->shedding_presents) {
        sink->losses[LOSS_GPU_TIMES]++;
        return;
    }
    frames->has_timed = true;
    sink_add_entry(sink, &(struct entry){ENTRY_GPU_FRAME, present->time_ns, .gpu_frame = {present->stream, busy_ns}});
}

void gpu_frames_take_progress(struct gpu_frames *frames, struct sink *sink, uint32_t id, uint32_t thread,
                              int64_t reported_until_ns) {
    size_t place = place_for(frames, id), ended = 0;
    struct gpu_timer *timer = frames->timers.items[place];
    ARRAY_REMOVE(frames->timers, place, 1);
    ARRAY_PUSH(frames->timers, timer);
    timer->thread = thread;
    while (ended < timer->presents.count && timer->presents.items[ended].recorded_ns < reported_until_ns)
        end_frame(frames, timer, sink, &timer->presents.items[ended++]);
    if (ended)
        ARRAY_REMOVE(timer->presents, 0, ended);
}

/* A program that marks its own frames may do so on any thread. */
static struct gpu_timer *timer_of(const struct gpu_frames *frames, const struct gpu_present *present) {
    struct gpu_timer *any = NULL;
    for (size_t place = frames->timers.count; place--;) {
        struct gpu_timer *timer = frames->timers.items[place];
        if (timer->thread == present->thread)
            return timer;
        any = any || !timer->thread ? any : timer;
    }
    return any;
}

void gpu_frames_take_present(struct gpu_frames *frames, const struct gpu_present *present) {
    struct gpu_timer *timer = timer_of(frames, present);
    frames->presents++;
    if (!timer)
        return;
    if (timer->presents.count == MAX_PRESENTS) {
        ARRAY_REMOVE(timer->presents, 0, MAX_PRESENTS / 2);
        timer->presents.items[0].is_first = true;
    }
    ARRAY_PUSH(timer->presents, *present);
}

bool gpu_frames_are_missing(const struct gpu_frames *frames) {
    return frames->presents >= ENOUGH_PRESENTS && !frames->has_timed;
}

void gpu_frames_free(struct gpu_frames *frames) {
    ARRAY_EACH (timer, frames->timers)
        free_timer(*timer);
    ARRAY_FREE(frames->timers);
}
