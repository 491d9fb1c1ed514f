#include "record/streams.h"

#include "base/units.h"

/* A window that is made this soon after another of its kind was closed is the same one, made anew. */
static const int64_t REOPEN_NS = 5 * SECOND;

enum { MAX_IMAGE_STREAMS = 64, MAX_STREAMS = 4096 };

static void end_stream(struct live_image *image, struct workbench *bench, size_t index, int64_t time_ns) {
    const struct live_stream *stream = &image->streams.items[index];
    batch_add(bench->batch,
              &(struct entry){ENTRY_STREAM_END, stream->closed_ns ? stream->closed_ns : time_ns,
                              .stream = {.id = stream->id}},
              NULL);
    ARRAY_REMOVE(image->streams, index, 1);
}

void streams_end_all(struct live_image *image, struct workbench *bench, int64_t time_ns) {
    while (image->streams.count)
        end_stream(image, bench, 0, time_ns);
}

static struct live_stream *find_open(struct live_image *image, uint32_t source, uint64_t key) {
    ARRAY_EACH (stream, image->streams)
        if (stream->source == source && stream->key == key && !stream->closed_ns)
            return stream;
    return NULL;
}

static struct live_stream *reopen(struct live_image *image, const struct mark *mark) {
    struct live_stream *latest = NULL;
    ARRAY_EACH (stream, image->streams)
        if (stream->source == mark->present.source && stream->closed_ns &&
            mark->time_ns - stream->last_ns < REOPEN_NS && (!latest || stream->last_ns > latest->last_ns))
            latest = stream;
    if (latest) {
        latest->closed_ns = 0;
        latest->key = mark->present.key;
    }
    return latest;
}

/* Makes room by ending the stream that has been silent longest, since some windows go without a word. */
static struct live_stream *open_new(struct live_image *image, struct workbench *bench, const struct mark *mark) {
    if (bench->stream_count == MAX_STREAMS)
        return NULL;
    if (image->streams.count == MAX_IMAGE_STREAMS) {
        size_t oldest = 0;
        for (size_t index = 1; index < image->streams.count; index++)
            if (image->streams.items[index].last_ns < image->streams.items[oldest].last_ns)
                oldest = index;
        end_stream(image, bench, oldest, mark->time_ns);
    }
    struct live_stream stream = {++bench->stream_count, mark->present.source, mark->present.key, .presents = 0};
    batch_add(
        bench->batch,
        &(struct entry){ENTRY_STREAM, mark->time_ns, .stream = {stream.id, image->id, stream.source, image->name}},
        NULL);
    ARRAY_PUSH(image->streams, stream);
    return &ARRAY_LAST(image->streams);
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

static void take_present(struct live_image *image, struct workbench *bench, const struct mark *mark) {
    const struct jd_record_present *record = &mark->present;
    if (record->source >= JD_SOURCES || !record->hold || record->hold > PRESENT_MAX_HOLD) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct live_stream *stream = find_open(image, record->source, record->key);
    stream = stream ? stream : reopen(image, mark);
    stream = stream ? stream : open_new(image, bench, mark);
    if (!stream) {
        bench->losses[LOSS_STREAMS]++;
        return;
    }
    int64_t time_ns = max_ns(mark->time_ns, stream->last_ns);
    if (stream->presents && !mark->lost)
        update_expectation(stream, time_ns - stream->last_ns, record->hold);
    stream->presents += 1 + (uint64_t)mark->lost;
    stream->presenter = mark->thread;
    stream->last_ns = time_ns;
    stream->hold = record->hold;
    stream->moving = true;
    stream->dumped = false;

    struct present present = {time_ns,      duration_of(record->blit_ns), duration_of(record->wait_ns), record->hold,
                              mark->thread, .moving = stream->moving};
    present.op_count = (uint8_t)image->ops.count;
    if (present.op_count)
        present.ops = arena_copy(&bench->batch->arena, image->ops.items, image->ops.count * sizeof *present.ops);
    image->ops.count = 0;
    if (bench->shedding_presents)
        bench->losses[LOSS_PRESENTS]++;
    else
        batch_add(bench->batch,
                  &(struct entry){ENTRY_PRESENT, time_ns, .present = {stream->id, stream->presents, present}}, NULL);
}

static void take_op(struct live_image *image, struct workbench *bench, const struct mark *mark) {
    const char *name = image_site_name(image, bench, mark->head.word);
    ARRAY_EACH (op, image->ops) {
        if (op->name == name) {
            op->bytes += mark->object.object;
            return;
        }
    }
    if (image->ops.count < PRESENT_MAX_OPS)
        ARRAY_PUSH(image->ops, (struct op){name, mark->object.object});
    else
        bench->losses[LOSS_NAMES]++;
}

static void take_stream_end(struct live_image *image, const struct mark *mark) {
    /* A GLX drawable is often a plain X window, and goes with it. */
    struct live_stream *stream = find_open(image, mark->head.word, mark->object.object);
    if (!stream && mark->head.word == JD_SOURCE_X11)
        stream = find_open(image, JD_SOURCE_GLX, mark->object.object);
    if (stream)
        stream->closed_ns = max_ns(mark->time_ns, 1);
}

static int by_time(const void *a, const void *b) {
    const struct mark *first = a;
    const struct mark *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void streams_take_marks(struct live_image *image, struct workbench *bench, int64_t until_ns) {
    ARRAY_SORT(image->marks, by_time);
    size_t taken = 0;
    for (; taken < image->marks.count && image->marks.items[taken].time_ns <= until_ns; taken++) {
        const struct mark *mark = &image->marks.items[taken];
        if (record_type(&mark->head) == JD_RECORD_PRESENT)
            take_present(image, bench, mark);
        else if (record_type(&mark->head) == JD_RECORD_OP)
            take_op(image, bench, mark);
        else
            take_stream_end(image, mark);
    }
    ARRAY_REMOVE(image->marks, 0, taken);
    for (size_t index = image->streams.count; index--;)
        if (image->streams.items[index].closed_ns && until_ns - image->streams.items[index].last_ns >= REOPEN_NS)
            end_stream(image, bench, index, until_ns);
}
