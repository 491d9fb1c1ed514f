#include "recorder/sources/streams.h"

#include <fcntl.h>
#include <judder.h>

#include "base/units.h"
#include "recorder/sources/fibers.h"
#include "recorder/sources/requests.h"

/* A window that is made this soon after another of its kind was closed is the same one, made anew. */
static const int64_t REOPEN_NS = 5 * SECOND;

/* Waiting this long for input is idling, however slow the stream. */
static const int64_t SURELY_IDLE_NS = 50 * MILLISECOND;

enum { MAX_STATED = 1024, MAX_PROCESS_STREAMS = 64, MAX_STREAMS = 4096 };

static void end_stream(struct live_process *process, struct workbench *bench, size_t index, int64_t time_ns) {
    const struct live_stream *stream = &process->streams.items[index];
    batch_add(bench->batch,
              &(struct entry){ENTRY_STREAM_END, stream->closed_ns ? stream->closed_ns : time_ns,
                              .stream = {.id = stream->id, .dropped = stream->dropped}},
              NULL);
    ARRAY_REMOVE(process->streams, index, 1);
}

void streams_end_all(struct live_process *process, struct workbench *bench, int64_t time_ns) {
    while (process->streams.count)
        end_stream(process, bench, 0, time_ns);
}

static struct live_stream *find_open(struct live_process *process, uint32_t source, uint64_t key) {
    ARRAY_EACH (stream, process->streams)
        if (stream->source == source && stream->key == key && !stream->closed_ns)
            return stream;
    return NULL;
}

static struct live_stream *reopen(struct live_process *process, const struct mark *mark) {
    struct live_stream *latest = NULL;
    ARRAY_EACH (stream, process->streams)
        if (stream->source == mark->present.source && stream->closed_ns &&
            mark->time_ns - stream->last_ns < REOPEN_NS && (!latest || stream->last_ns > latest->last_ns))
            latest = stream;
    if (latest) {
        latest->closed_ns = 0;
        latest->key = mark->present.key;
    }
    return latest;
}

void stream_tell_motion(struct workbench *bench, const struct live_stream *stream, bool moving, int64_t time_ns) {
    if (!bench->shedding_presents)
        ARRAY_PUSH(bench->batch->requests, (struct request){moving ? REQUEST_MOVE : REQUEST_REST,
                                                            bench->batch->items.count, time_ns, stream->id, .fd = -1});
}

/* What was said of this stream by name, else of all streams, else `otherwise`. */
static uint64_t stated_for(const struct live_process *process, const struct live_stream *stream,
                           enum jd_record_type type, uint64_t otherwise) {
    uint64_t stated =
        stream->source == JD_SOURCE_API ? map_get(&process->stated, (uint64_t)type << 32 | (uint32_t)stream->key) : 0;
    stated = stated ? stated : map_get(&process->stated, (uint64_t)type << 32);
    return stated ? stated - 1 : otherwise;
}

static void apply_statements(const struct live_process *process, struct workbench *bench, struct live_stream *stream,
                             int64_t time_ns) {
    double hz = (double)stated_for(process, stream, JD_RECORD_REFRESH, 0) / JD_REFRESH_STEPS_PER_HZ;
    if (hz != stream->refresh_hz)
        batch_add(bench->batch, &(struct entry){ENTRY_REFRESH, time_ns, .refresh = {stream->id, hz}}, NULL);
    stream->refresh_hz = hz;

    bool resting = !stated_for(process, stream, JD_RECORD_MOTION, true);
    if (resting && !stream->resting) {
        stream->moving = false;
        stream_tell_motion(bench, stream, false, time_ns);
    } else if (!resting && stream->resting) {
        /* A frame is owed from now on, so a hang before the first one is a stall. */
        stream->moving = true;
        stream->dumped = false;
        stream->awake_ns = max_ns(time_ns, stream->awake_ns);
        stream_tell_motion(bench, stream, true, time_ns);
    }
    stream->resting = resting;
    stream->rested |= resting;
}

static void take_statement(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    if (process->stated.count < MAX_STATED)
        map_put(&process->stated, (uint64_t)record_type(&mark->head) << 32 | mark->head.word,
                (uint64_t)(uint32_t)mark->object.object + 1);
    ARRAY_EACH (stream, process->streams)
        apply_statements(process, bench, stream, mark->time_ns);
}

/* Makes room by ending the stream that has been silent longest, since some windows go without a word. */
static struct live_stream *open_new(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    if (bench->stream_count == MAX_STREAMS)
        return NULL;
    if (process->streams.count == MAX_PROCESS_STREAMS) {
        size_t oldest = 0;
        for (size_t index = 1; index < process->streams.count; index++)
            if (process->streams.items[index].last_ns < process->streams.items[oldest].last_ns)
                oldest = index;
        end_stream(process, bench, oldest, mark->time_ns);
    }
    struct live_stream stream = {++bench->stream_count, mark->present.source, mark->present.key, .presents = 0};
    const char *name = stream.source == JD_SOURCE_API && stream.key
                           ? process_site_name(process, bench, (uint32_t)stream.key)
                           : process->name;
    batch_add(bench->batch,
              &(struct entry){ENTRY_STREAM, mark->time_ns,
                              .stream = {stream.id, process->id, stream.source, name, .dropped = 0}},
              NULL);
    apply_statements(process, bench, &stream, mark->time_ns);
    ARRAY_PUSH(process->streams, stream);
    return &ARRAY_LAST(process->streams);
}

static int by_size(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The watchdog cannot wait for the judge, so it goes by the median of the last few frames. */
static void update_expectation(struct live_stream *stream, int64_t interval_ns, uint32_t hold) {
    stream->intervals_ns[stream->interval_count++ % RECENT_INTERVALS] = interval_ns / hold;
    if (stream->interval_count > RECENT_INTERVALS && stream->interval_count % 4)
        return;
    int64_t sorted[RECENT_INTERVALS];
    size_t count = stream->interval_count < RECENT_INTERVALS ? (size_t)stream->interval_count : RECENT_INTERVALS;
    memcpy(sorted, stream->intervals_ns, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, by_size);
    stream->period_ns = min_ns(sorted[(count - 1) / 2], TIME_MAX / PRESENT_MAX_HOLD);
}

static int64_t duration_of(uint64_t ns) {
    return ns < (uint64_t)TIME_MAX ? (int64_t)ns : 0;
}

/* A loop that paces itself in poll waits there for up to a period, and is not idle. */
static bool was_idle(const struct workbench *bench, const struct live_stream *stream,
                     const struct jd_record_present *record) {
    double given_hz = bench->options.refresh_hz > 0 ? bench->options.refresh_hz : stream->refresh_hz;
    int64_t period_ns = given_hz > 0        ? (int64_t)(SECOND / given_hz)
                        : stream->period_ns ? min_ns(stream->period_ns, SURELY_IDLE_NS)
                                            : SURELY_IDLE_NS;
    return bench->options.on_demand && duration_of(record->idle_ns) > period_ns * record->hold + period_ns / 4;
}

static void take_present(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    const struct jd_record_present *record = &mark->present;
    if (record->source >= JD_SOURCES || !record->hold || record->hold > PRESENT_MAX_HOLD) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct live_stream *stream = find_open(process, record->source, record->key);
    stream = stream ? stream : reopen(process, mark);
    stream = stream ? stream : open_new(process, bench, mark);
    if (!stream) {
        bench->losses[LOSS_STREAMS]++;
        return;
    }
    if (record->head.word & JD_FRAME_DROPPED) {
        stream->dropped++;
        return;
    }
    int64_t time_ns =
        max_ns(duration_of(record->time_ns) ? duration_of(record->time_ns) : mark->time_ns, stream->last_time_ns);
    stat_table_take_present(process, bench, time_ns);
    struct present present = {.time_ns = time_ns,
                              .blit_ns = duration_of(record->blit_ns),
                              .wait_ns = duration_of(record->wait_ns),
                              .hold = record->hold,
                              .thread = fibers_take_present(process, bench, mark),
                              .dropped = stream->dropped,
                              .due_ns = duration_of(record->due_ns),
                              .moving = !(record->head.word & JD_FRAME_STATIC) && !stream->resting,
                              .idle = stream->rested || was_idle(bench, stream, record)};
    if (stream->presents && !mark->lost && !present.idle && present.moving && stream->moving)
        update_expectation(stream, time_ns - stream->last_time_ns, record->hold);
    stream->presents += 1 + (uint64_t)mark->lost;
    stream->presenter = mark->thread;
    stream->last_ns = stream->awake_ns = max_ns(mark->time_ns, stream->last_ns);
    stream->last_time_ns = time_ns;
    stream->hold = record->hold;
    stream->moving = present.moving;
    stream->rested = stream->resting;
    stream->dumped = stream->seen_idle = false;
    stream->dropped = 0;

    present.op_count = (uint8_t)process->ops.count;
    if (present.op_count)
        present.ops = arena_copy(&bench->batch->arena, process->ops.items, process->ops.count * sizeof *present.ops);
    process->ops.count = 0;
    if (bench->shedding_presents)
        bench->losses[LOSS_PRESENTS]++;
    else
        batch_add(bench->batch,
                  &(struct entry){ENTRY_PRESENT, time_ns, .present = {stream->id, stream->presents, present}}, NULL);
}

static void take_stream_end(struct live_process *process, const struct mark *mark) {
    /* A GLX drawable is often a plain X window, and goes with it. */
    struct live_stream *stream = find_open(process, mark->head.word, mark->object.object);
    if (!stream && mark->head.word == JD_SOURCE_X11)
        stream = find_open(process, JD_SOURCE_GLX, mark->object.object);
    if (stream)
        stream->closed_ns = max_ns(mark->time_ns, 1);
}

static void take_request(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    const struct live_stream *asked = find_open(process, JD_SOURCE_API, mark->head.word);
    bool wants_busiest = !asked && !mark->head.word;
    ARRAY_EACH (stream, process->streams)
        if (wants_busiest && (!asked || stream->presents > asked->presents))
            asked = stream;
    struct batch *batch = bench->batch;
    int fd = bench->shedding || batch->replies_due >= MAX_REQUESTS ? -1 : fcntl(process->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return;
    ARRAY_PUSH(batch->requests, (struct request){REQUEST_TOTALS, batch->items.count, mark->time_ns,
                                                 asked ? asked->id : 0, (uint32_t)mark->object.object, .fd = fd});
    batch->replies_due++;
}

void streams_take(struct live_process *process, struct workbench *bench, const struct mark *mark) {
    enum jd_record_type type = record_type(&mark->head);
    if (type == JD_RECORD_PRESENT)
        take_present(process, bench, mark);
    else if (type == JD_RECORD_STREAM_END)
        take_stream_end(process, mark);
    else if (type == JD_RECORD_REQUEST)
        take_request(process, bench, mark);
    else
        take_statement(process, bench, mark);
}

void streams_expire(struct live_process *process, struct workbench *bench, int64_t time_ns) {
    for (size_t index = process->streams.count; index--;)
        if (process->streams.items[index].closed_ns && time_ns - process->streams.items[index].last_ns >= REOPEN_NS)
            end_stream(process, bench, index, time_ns);
}
