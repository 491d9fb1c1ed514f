#include "recorder/sources/rings/streams.h"

#include <fcntl.h>
#include <judder.h>

#include "base/units.h"
#include "recorder/sources/rings/fibers.h"
#include "recorder/sources/rings/idling.h"
#include "recorder/sources/rings/requests.h"

/* A window that is made this soon after another of its kind was closed is the same one, made anew. */
static const int64_t REOPEN_NS = 5 * SECOND;

/* The recorder's clock, which it makes from the cycle counter, may be this far from the program's. */
static const int64_t CLOCK_TOLERANCE_NS = 100 * MICROSECOND;
/* Given times follow the calls that give them if they are this close, and that lag varies by about so much. */
static const int64_t MOST_LAG_NS = 100 * MILLISECOND, LAG_JITTER_NS = 5 * MILLISECOND;

enum { MAX_STATED = 1024, MAX_PROCESS_STREAMS = 64, MAX_STREAMS = 4096 };

static void end_stream(struct reader *reader, size_t index, int64_t time_ns) {
    const struct live_stream *stream = &reader->process->streams.items[index];
    bool exited = stream->closed_ns || SHARED_LOAD(reader->process->view.memory->header.flags) & JD_EXITED;
    sink_add_entry(reader->sink,
                   &(struct entry){ENTRY_STREAM_END, stream->closed_ns ? stream->closed_ns : time_ns,
                                   .stream = {.id = stream->id, .dropped = stream->dropped, .exited = exited}});
    ARRAY_REMOVE(reader->process->streams, index, 1);
}

void streams_end_all(struct reader *reader, int64_t time_ns) {
    while (reader->process->streams.count)
        end_stream(reader, 0, time_ns);
}

struct live_stream *streams_find_open(struct reader *reader, uint32_t source, uint64_t key) {
    ARRAY_EACH (stream, reader->process->streams)
        if (stream->source == source && stream->key == key && !stream->closed_ns)
            return stream;
    return NULL;
}

static struct live_stream *reopen(struct reader *reader, const struct ordered_record *ordered) {
    struct live_stream *latest = NULL;
    ARRAY_EACH (stream, reader->process->streams)
        if (stream->source == ordered->present.source && stream->closed_ns &&
            ordered->time_ns - stream->last_ns < REOPEN_NS && (!latest || stream->last_ns > latest->last_ns))
            latest = stream;
    if (latest) {
        latest->closed_ns = 0;
        latest->key = ordered->present.key;
    }
    return latest;
}

/* What was said of this stream by name, else of all streams, else `otherwise`. */
static uint64_t stated_for(const struct reader *reader, const struct live_stream *stream, enum jd_record_type type,
                           uint64_t otherwise) {
    uint64_t stated =
        stream->source == JD_SOURCE_API ? map_get(&reader->stated, (uint64_t)type << 32 | (uint32_t)stream->key) : 0;
    stated = stated ? stated : map_get(&reader->stated, (uint64_t)type << 32);
    return stated ? stated - 1 : otherwise;
}

static void apply_statements(struct reader *reader, struct live_stream *stream, int64_t time_ns) {
    double hz = (double)stated_for(reader, stream, JD_RECORD_REFRESH, 0) / JD_REFRESH_STEPS_PER_HZ;
    if (hz != stream->refresh_hz)
        sink_add_entry(reader->sink, &(struct entry){ENTRY_REFRESH, time_ns, .refresh = {stream->id, hz}});
    stream->refresh_hz = hz;

    bool resting = !stated_for(reader, stream, JD_RECORD_MOTION, true);
    if (resting && !stream->resting) {
        stream->moving = false;
        stream->rested = stream->has_rested = true;
        sink_add_motion(reader->sink, stream->id, false, time_ns);
    } else if (!resting && stream->resting) {
        /* A frame is owed from now on, so a hang before the first one is a stall. */
        stream->moving = true;
        stream->dumped = false;
        stream->awake_ns = max_ns(time_ns, stream->awake_ns);
        sink_add_motion(reader->sink, stream->id, true, time_ns);
    }
    stream->resting = resting;
}

static void take_statement(struct reader *reader, const struct ordered_record *ordered) {
    if (reader->stated.count < MAX_STATED)
        map_put(&reader->stated, (uint64_t)record_type(&ordered->head) << 32 | ordered->head.word,
                (uint64_t)(uint32_t)ordered->object.object + 1);
    ARRAY_EACH (stream, reader->process->streams)
        if (!live_stream_has_cycles(stream))
            apply_statements(reader, stream, ordered->time_ns);
}

/* Makes room by ending the stream that has been silent longest, since some windows go without a word. */
struct live_stream *streams_open(struct reader *reader, uint64_t key, int64_t time_ns, struct stream_entry entry) {
    if (reader->sink->stream_count == MAX_STREAMS)
        return NULL;
    if (reader->process->streams.count == MAX_PROCESS_STREAMS) {
        size_t oldest = 0;
        for (size_t index = 1; index < reader->process->streams.count; index++)
            if (reader->process->streams.items[index].last_ns < reader->process->streams.items[oldest].last_ns)
                oldest = index;
        end_stream(reader, oldest, time_ns);
    }
    entry.id = ++reader->sink->stream_count;
    entry.process = reader->process->id;
    sink_add_entry(reader->sink, &(struct entry){ENTRY_STREAM, time_ns, .stream = entry});
    ARRAY_PUSH(reader->process->streams, (struct live_stream){entry.id, .source = entry.source, .key = key});
    return &ARRAY_LAST(reader->process->streams);
}

static struct live_stream *open_new(struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_present *record = &ordered->present;
    const char *name = record->source == JD_SOURCE_API && record->key
                           ? process_site_name(reader->process, reader->sink, (uint32_t)record->key)
                           : reader->process->name;
    const char *symbol = reader->source->context->options.symbol_beside_picture;
    bool is_picked = record->source == JD_SOURCE_SYMBOL && symbol;
    struct live_stream *stream = streams_open(
        reader, record->key, ordered->time_ns,
        (struct stream_entry){.source = record->source, .name = is_picked ? symbol : name, .is_picked = is_picked});
    if (stream)
        apply_statements(reader, stream, ordered->time_ns);
    return stream;
}

static int by_size(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The watchdog cannot wait for the frame analysis, so its period is the median of the last few intervals. */
void streams_update_expectation(struct live_stream *stream, int64_t interval_ns, uint32_t hold) {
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

/* A time that steps back is not from CLOCK_MONOTONIC, and would match the frame with another frame's evidence. So the
 * times of the calls stand in until the given times agree with them again. Times that never followed the calls, as in
 * a replay, can only be kept from going back. */
static int64_t time_of_present(struct reader *reader, struct live_stream *stream,
                               const struct ordered_record *ordered) {
    int64_t given_ns = duration_of(ordered->present.time_ns);
    int64_t time_ns = given_ns ? given_ns : ordered->time_ns;
    int64_t lag_ns = ordered->time_ns - time_ns;
    bool steps_back = time_ns < stream->last_time_ns - CLOCK_TOLERANCE_NS;
    stream->has_stepped_back = llabs(stream->lag_ns) < MOST_LAG_NS &&
                               (steps_back || (stream->has_stepped_back && lag_ns > stream->lag_ns + LAG_JITTER_NS));
    reader->sink->losses[LOSS_PRESENT_TIMES] += steps_back || stream->has_stepped_back;
    if (!stream->has_stepped_back)
        stream->lag_ns = lag_ns;
    return max_ns(ordered->time_ns - stream->lag_ns, stream->last_time_ns);
}

static void take_present(struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_present *record = &ordered->present;
    if (record->source >= JD_SOURCES || jd_stream_kind_of(record->source) != JD_STREAM_PICTURE || !record->hold ||
        record->hold > PRESENT_MAX_HOLD) {
        reader->sink->losses[LOSS_CORRUPT]++;
        return;
    }
    struct live_stream *stream = streams_find_open(reader, record->source, record->key);
    stream = stream ? stream : reopen(reader, ordered);
    stream = stream ? stream : open_new(reader, ordered);
    if (!stream) {
        reader->sink->losses[LOSS_STREAMS]++;
        return;
    }
    if (record->head.word & JD_FRAME_DROPPED) {
        stream->dropped++;
        return;
    }
    int64_t time_ns = time_of_present(reader, stream, ordered);
    stat_table_take_present(reader, time_ns);
    const struct source_context *context = reader->source->context;
    enum idling idling =
        find_idling(stream, record, time_ns - stream->last_time_ns,
                    context->options.refresh_hz > 0 ? context->options.refresh_hz : stream->refresh_hz);
    /* A rest that holds a present is left to that present's flag, so that the rule for a lone static present applies.
     */
    bool rested_within = stream->rested && !stream->resting;
    struct present present = {.time_ns = time_ns,
                              .blit_ns = duration_of(record->blit_ns),
                              .wait_ns = duration_of(record->wait_ns),
                              .hold = record->hold,
                              .thread = fibers_take_present(reader, ordered),
                              .dropped = stream->dropped,
                              .due_ns = duration_of(record->due_ns),
                              .moving = !(record->head.word & JD_FRAME_STATIC) && !stream->resting,
                              .idle = rested_within || (context->options.on_demand && idling != IDLING_NONE),
                              .seems_idle = idling == IDLING_LIKELY};
    if (stream->presents && !ordered->lost && !present.idle && present.moving && stream->moving)
        streams_update_expectation(stream, time_ns - stream->last_time_ns, record->hold);
    if (stream->presents && ordered->time_ns - stream->last_ns > 2 * stream->period_ns) {
        stream->silence_start_ns = stream->last_ns;
        stream->silence_end_ns = ordered->time_ns;
    }
    if (reader->process->has_windows)
        ARRAY_PUSH(reader->process->screen_news,
                   (struct screen_news){time_ns, .present = {record->head, record->key, record->source, stream->id,
                                                             present.idle || !present.moving || !stream->moving}});
    stream->presents += 1 + (uint64_t)ordered->lost;
    stream->presenter = ordered->thread;
    stream->last_ns = stream->awake_ns = max_ns(ordered->time_ns, stream->last_ns);
    stream->last_time_ns = time_ns;
    stream->hold = record->hold;
    stream->moving = present.moving;
    stream->static_presents = present.moving ? 0 : stream->static_presents + 1;
    stream->rested = stream->dumped = stream->seen_idle = false;
    stream->dropped = 0;

    gpu_frames_take_present(&reader->gpu_frames, &(struct gpu_present){stream->id, ordered->thread, ordered->time_ns,
                                                                       time_ns, stream->presents == 1});
    present.op_count = (uint8_t)reader->process->ops.count;
    if (present.op_count)
        present.ops = arena_copy(&reader->sink->batch->arena, reader->process->ops.items,
                                 reader->process->ops.count * sizeof *present.ops);
    reader->process->ops.count = 0;
    if (reader->sink->shedding_presents)
        reader->sink->losses[LOSS_PRESENTS]++;
    else
        sink_add_entry(reader->sink,
                       &(struct entry){ENTRY_PRESENT, time_ns, .present = {stream->id, stream->presents, present}});
}

static void take_stream_end(struct reader *reader, const struct ordered_record *ordered) {
    /* A GLX drawable is often a plain X window, and goes with it. */
    struct live_stream *stream = streams_find_open(reader, ordered->head.word, ordered->object.object);
    if (!stream && ordered->head.word == JD_SOURCE_X11)
        stream = streams_find_open(reader, JD_SOURCE_GLX, ordered->object.object);
    if (stream)
        stream->closed_ns = max_ns(ordered->time_ns, 1);
}

static void take_sound(struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_sound *record = &ordered->sound;
    const struct live_stream *stream = streams_find_open(reader, record->source, record->key);
    if (record->head.word > JD_SOUND_STATE)
        reader->sink->losses[LOSS_UNKNOWN]++;
    else if (stream && !reader->sink->shedding_presents)
        sink_add_entry(reader->sink,
                       &(struct entry){record->head.word == JD_SOUND_XRUN ? ENTRY_XRUN : ENTRY_SOUND,
                                       ordered->time_ns - clamp_ns(record->ago_ns, 0, min_ns(ordered->time_ns, SECOND)),
                                       .sound = {stream->id, record->quantum, record->rate, record->scheduling}});
}

static void take_request(struct reader *reader, const struct ordered_record *ordered) {
    const struct live_stream *asked = streams_find_open(reader, JD_SOURCE_API, ordered->head.word);
    bool wants_busiest = !asked && !ordered->head.word;
    ARRAY_EACH (stream, reader->process->streams)
        if (wants_busiest && !live_stream_has_cycles(stream) && (!asked || stream->presents > asked->presents))
            asked = stream;
    struct batch *batch = reader->sink->batch;
    int fd = reader->sink->shedding || batch->replies_due >= MAX_REQUESTS
                 ? -1
                 : fcntl(reader->process->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return;
    ARRAY_PUSH(batch->requests, (struct request){REQUEST_TOTALS, batch->items.count, ordered->time_ns,
                                                 asked ? asked->id : 0, (uint32_t)ordered->object.object, .fd = fd});
    batch->replies_due++;
}

void streams_take(struct reader *reader, const struct ordered_record *ordered) {
    enum jd_record_type type = record_type(&ordered->head);
    if (type == JD_RECORD_PRESENT)
        take_present(reader, ordered);
    else if (type == JD_RECORD_STREAM_END)
        take_stream_end(reader, ordered);
    else if (type == JD_RECORD_SOUND)
        take_sound(reader, ordered);
    else if (type == JD_RECORD_REQUEST)
        take_request(reader, ordered);
    else
        take_statement(reader, ordered);
}

void streams_expire(struct reader *reader, int64_t time_ns) {
    for (size_t index = reader->process->streams.count; index--;)
        if (reader->process->streams.items[index].closed_ns &&
            time_ns - reader->process->streams.items[index].last_ns >= REOPEN_NS)
            end_stream(reader, index, time_ns);
}
