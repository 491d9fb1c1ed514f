#include "recorder/retain/kept_streams.h"

#include "analysis/cause/look_back.h"
#include "analysis/frames/stored_totals.h"
#include "base/memory.h"
#include "recorder/retain/replies.h"
#include "recorder/retain/state.h"

static const int64_t BASELINE_EVERY_NS = 2 * SECOND;
/* A process that has not presented for this long is in a hitch, whatever the verdict will be. */
static const int64_t SILENT_NS = 500 * MILLISECOND;
static const int64_t LONGEST_KEPT_HANG_NS = 30 * SECOND;

enum { FIRST_BASELINE_FRAMES = 32 };

struct kept_stream {
    struct retention *retention;
    struct entry opening, closing;
    struct entry display; /* the latest; of type 0 if there was none */
    struct judge *judge;  /* null once it has ended */
    struct totals totals;
    struct window_history window;
    uint64_t first_number, last_number, judged_number;
    int64_t last_ns, judged_ns, sampled_ns;
    bool moving;
    int64_t moving_since_ns; /* its last present, or the end of its idling */
    double refresh_hz;       /* as the program gave it */
    uint32_t baseline_frames;
    uint32_t numbered_in;           /* 1 + the segment that has a present of it */
    ARRAY(uint64_t) segment_firsts; /* the first present of each segment, until it has its verdict */
    uint64_t numbered_chunk;
    span_array likely_hitches; /* the intervals that look late, and have no verdict yet */
    /* Of frames with no verdict yet, which the totals must not count before they count the frame. */
    ARRAY(struct gpu_time) gpu_times;
};

static void write_totals(const struct kept_stream *stream, const struct totals *totals) {
    totals_to_entries(totals, stream->opening.stream.id, stream->judged_number, stream->retention->now_ns, write_entry,
                      stream->retention);
}

static void count_gpu_times(struct kept_stream *stream) {
    size_t count = 0;
    for (; count < stream->gpu_times.count && stream->gpu_times.items[count].present_ns <= stream->judged_ns; count++)
        distribution_add(&stream->totals.gpu, stream->gpu_times.items[count].busy_ns);
    if (count)
        ARRAY_REMOVE(stream->gpu_times, 0, count);
}

void kept_streams_add_gpu_frame(struct retention *retention, const struct entry *entry) {
    struct kept_stream *stream = map_get_pointer(&retention->streams, entry->gpu_frame.stream);
    ARRAY_PUSH(stream->gpu_times, (struct gpu_time){entry->time_ns, entry->gpu_frame.busy_ns});
    count_gpu_times(stream);
    write_entry(retention, entry);
}

static bool has_cycles(const struct kept_stream *stream) {
    return jd_stream_kind_of(stream->opening.stream.source) != JD_STREAM_PICTURE;
}

/* The profile is split by the picture's frames, or else by a loop's cycles. Sound often starts before the picture. */
static void add_to_profile(const struct kept_stream *stream, struct frame frame) {
    bool is_sound = jd_stream_kind_of(stream->opening.stream.source) == JD_STREAM_SOUND;
    if (is_sound || (has_cycles(stream) && stream->retention->has_picture))
        return;
    if (!frame_is_hitch(&frame))
        frame.start_ns -= frame.rest_ns;
    profiler_add_frame(&stream->retention->profiler, stream->opening.stream.process, &frame);
}

static void on_verdict(void *context, const struct frame *frame) {
    struct kept_stream *stream = context;
    struct retention *retention = stream->retention;
    int64_t end_ns = frame->present.time_ns;
    totals_add(&stream->totals, frame);
    stream->judged_number = stream->first_number + frame->number;
    stream->judged_ns = end_ns;
    count_gpu_times(stream);
    if (stream->likely_hitches.count && stream->likely_hitches.items[0].end_ns <= end_ns)
        ARRAY_REMOVE(stream->likely_hitches, 0, 1);
    add_to_profile(stream, *frame);
    /* A reader that starts at that segment has every frame after this one. */
    if (stream->segment_firsts.count && stream->segment_firsts.items[0] <= stream->judged_number) {
        ARRAY_REMOVE(stream->segment_firsts, 0, 1);
        write_totals(stream, &stream->totals);
    }

    if (range_holds(retention->keep, stream->judged_number - 1))
        pending_events_want(&retention->pending, frame->start_ns - MARGIN_NS, end_ns + MARGIN_NS);
    if (frame->is_catching_up)
        return;
    if (!can_afford_detail(retention)) {
        retention->losses[LOSS_DETAIL] += frame_is_hitch(frame);
    } else if (frame_is_hitch(frame)) {
        int64_t before_ns = look_back_ns(frame->expected_ns);
        pending_events_want(&retention->pending, frame->start_ns - before_ns - MARGIN_NS, end_ns + MARGIN_NS);
        retention->urgent_until_ns = max_ns(retention->urgent_until_ns, end_ns + MARGIN_NS);
    } else if (frame->class == FRAME_ON_TIME &&
               (stream->baseline_frames < FIRST_BASELINE_FRAMES || end_ns - stream->sampled_ns >= BASELINE_EVERY_NS)) {
        stream->baseline_frames++;
        stream->sampled_ns = end_ns;
        pending_events_want(&retention->pending, frame->start_ns - MARGIN_NS / 8, end_ns + MARGIN_NS / 8);
    }
}

static void describe_stream(struct retention *retention, const struct kept_stream *stream) {
    thread_registry_describe(&retention->registry, &retention->chunk_writer, stream->opening.stream.process, 0);
    write_entry(retention, &stream->opening);
    if (stream->display.type)
        write_entry(retention, &stream->display);
    if (stream->refresh_hz != 0)
        write_entry(retention, &(struct entry){ENTRY_REFRESH, retention->now_ns,
                                               .refresh = {stream->opening.stream.id, stream->refresh_hz}});
}

void kept_streams_open(struct retention *retention, const struct entry *entry) {
    struct kept_stream *stream = allocate(sizeof *stream);
    *stream =
        (struct kept_stream){retention, *entry, .judge = judge_new(on_verdict, stream), .judged_ns = entry->time_ns};
    judge_set_refresh(stream->judge, retention->run.run.refresh_hz);
    judge_set_source(stream->judge, entry->stream.source);
    map_put_pointer(&retention->streams, entry->stream.id, stream);
    ARRAY_PUSH(retention->live_streams, stream);
    window_list_add(&retention->windows, &stream->window, &entry->stream);
    retention->has_picture |= !has_cycles(stream);
    describe_stream(retention, stream);
}

void kept_streams_end(struct retention *retention, const struct entry *entry) {
    for (size_t index = 0; index < retention->live_streams.count; index++) {
        struct kept_stream *stream = retention->live_streams.items[index];
        if (stream->opening.stream.id != entry->stream.id)
            continue;
        judge_finish(stream->judge);
        judge_free(stream->judge);
        stream->judge = NULL;
        stream->closing = *entry;
        window_list_remove(&retention->windows, &stream->window);
        ARRAY_REMOVE(retention->live_streams, index, 1);
        ARRAY_PUSH(retention->ended_streams, stream);
        /* These may outlast the segments that have its presents, or the chunk that has the last ones. */
        chunk_writer_flush(&retention->chunk_writer);
        write_totals(stream, &stream->totals);
        write_entry(retention, entry);
        return;
    }
}

void kept_streams_add_present(struct retention *retention, struct entry entry) {
    struct kept_stream *stream = map_get_pointer(&retention->streams, entry.present.stream);
    struct present *present = &entry.present.present;
    uint64_t number = entry.present.number;
    if (number == 1)
        stream->totals.dropped_frames += present->dropped; /* no frame ends at it, so no verdict counts these */
    if (!stream->last_number)
        stream->first_number = stream->judged_number = number;
    else
        present->lost = presents_between(stream->last_number, number);
    if (stream->numbered_in != retention->chunk_writer.segment + 1) {
        stream->numbered_in = retention->chunk_writer.segment + 1;
        if (stream->last_number)
            ARRAY_PUSH(stream->segment_firsts, number);
    }
    /* Each chunk numbers its first present, so that a reader can tell how many a damaged chunk held. */
    if (!present->lost && stream->numbered_chunk == retention->chunk_writer.chunks + 1)
        entry.present.number = 0;
    stream->numbered_chunk = retention->chunk_writer.chunks + 1;
    write_entry(retention, &entry);

    /* The file has the present as the program gave it, and a reader applies this rule for itself. */
    present->idle |= secondary_window_take_present(&retention->windows, &stream->window, number, present);
    if (stream->last_number && !has_cycles(stream) && !present->idle &&
        present->time_ns - stream->last_ns > judge_expected_ns(stream->judge) / 5 * 7)
        spans_add(&stream->likely_hitches, stream->last_ns, present->time_ns);
    stream->last_number = number;
    stream->last_ns = present->time_ns;
    stream->moving = present->moving && !has_cycles(stream);
    stream->moving_since_ns = present->time_ns;
    judge_add(stream->judge, present);
}

void kept_streams_set_refresh(struct retention *retention, const struct entry *entry) {
    struct kept_stream *stream = map_get_pointer(&retention->streams, entry->refresh.stream);
    stream->refresh_hz = entry->refresh.hz;
    if (retention->run.run.refresh_hz == 0)
        judge_set_refresh(stream->judge, stream->refresh_hz);
    write_entry(retention, entry);
}

void kept_streams_set_display(struct retention *retention, const struct entry *entry) {
    struct kept_stream *stream = map_get_pointer(&retention->streams, entry->display.stream);
    stream->display = *entry;
    write_entry(retention, entry);
}

static int by_frames(const void *a, const void *b) {
    const struct kept_stream *first = *(struct kept_stream *const *)a;
    const struct kept_stream *second = *(struct kept_stream *const *)b;
    return first->totals.frames != second->totals.frames ? COMPARE(second->totals.frames, first->totals.frames)
                                                         : COMPARE(second->opening.stream.id, first->opening.stream.id);
}

/* Thousands of windows may have come and gone, and must not fill every segment. So the longest streams go first, the
 * shorter ones lose their distributions, and the shortest may be left out. */
static void repeat_ended_streams(struct retention *retention) {
    uint64_t start = chunk_writer_bytes(&retention->chunk_writer);
    uint64_t room = 2 * (uint64_t)file_writer_chunk_size(retention->chunk_writer.file);
    ARRAY_SORT(retention->ended_streams, by_frames);
    ARRAY_EACH (stream, retention->ended_streams) {
        uint64_t used = chunk_writer_bytes(&retention->chunk_writer) - start;
        if (used > room)
            break;
        struct totals totals = (*stream)->totals;
        if (used > room / 4) {
            memset(totals.distributions, 0, sizeof totals.distributions);
            totals.gpu = (struct distribution){0};
        }
        describe_stream(retention, *stream);
        write_totals(*stream, &totals);
        write_entry(retention, &(*stream)->closing);
    }
}

void kept_streams_repeat(struct retention *retention) {
    ARRAY_EACH (stream, retention->live_streams) {
        describe_stream(retention, *stream);
        write_totals(*stream, &(*stream)->totals);
    }
    repeat_ended_streams(retention);
}

void kept_streams_take_request(struct retention *retention, const struct request *request) {
    struct kept_stream *stream = map_get_pointer(&retention->streams, request->stream);
    if (request->kind == REQUEST_TOTALS) {
        reply_with_totals(request, stream ? &stream->totals : NULL, stream ? stream->judge : NULL);
    } else if (request->kind == REQUEST_REST || request->kind == REQUEST_MOVE) {
        stream->moving = request->kind == REQUEST_MOVE;
        stream->moving_since_ns = request->time_ns;
    }
}

static bool is_latest_of_its_process(const struct retention *retention, const struct kept_stream *stream) {
    ARRAY_EACH (other, retention->live_streams)
        if ((*other)->opening.stream.process == stream->opening.stream.process && !has_cycles(*other) &&
            (*other)->last_ns > stream->last_ns)
            return false;
    return true;
}

/* Under a flood of events, they may have to go before the verdicts come. */
static void keep_likely_hitches(struct retention *retention, struct kept_stream *stream) {
    if (retention->pending.batches.bytes <= PENDING_EVENTS_BYTES / 2 || !can_afford_detail(retention))
        return;
    ARRAY_EACH (likely_hitch, stream->likely_hitches)
        pending_events_want(&retention->pending, likely_hitch->start_ns - MARGIN_NS, likely_hitch->end_ns + MARGIN_NS);
    stream->likely_hitches.count = 0;
}

int64_t kept_streams_follow(struct retention *retention) {
    int64_t decided_ns = retention->now_ns;
    ARRAY_EACH (each, retention->live_streams) {
        struct kept_stream *stream = *each;
        judge_advance(stream->judge, retention->now_ns - 10 * MILLISECOND);
        keep_likely_hitches(retention, stream);
        int64_t silent_ns = retention->now_ns - stream->moving_since_ns;
        if (silent_ns >= SILENT_NS && silent_ns < LONGEST_KEPT_HANG_NS && stream->moving &&
            is_latest_of_its_process(retention, stream)) {
            if (can_afford_detail(retention))
                pending_events_want(&retention->pending, stream->judged_ns - 100 * MILLISECOND, retention->now_ns);
            retention->urgent_until_ns = retention->now_ns;
        } else if (stream->judged_number != stream->last_number || silent_ns < LAST_SECONDS_NS) {
            decided_ns = min_ns(decided_ns, stream->judged_ns);
        }
    }
    return decided_ns;
}

/* The profile waits for verdicts even where the events do not, but not through a long hang. */
void kept_streams_settle_profile(struct retention *retention) {
    int64_t judged_ns = retention->now_ns;
    ARRAY_EACH (each, retention->live_streams) {
        const struct kept_stream *stream = *each;
        if (stream->judged_number != stream->last_number || retention->now_ns - stream->last_ns < LAST_SECONDS_NS)
            judged_ns = min_ns(judged_ns, stream->judged_ns);
        else if (stream->moving && retention->now_ns - stream->moving_since_ns >= SILENT_NS &&
                 is_latest_of_its_process(retention, stream))
            profiler_add_hang(&retention->profiler, stream->moving_since_ns, retention->now_ns);
    }
    profiler_settle(&retention->profiler, judged_ns);
}

void kept_streams_free(struct retention *retention) {
    MAP_EACH (entry, retention->streams) {
        struct kept_stream *stream = map_entry_pointer(entry);
        if (stream->judge)
            judge_free(stream->judge);
        totals_free(&stream->totals);
        ARRAY_FREE(stream->segment_firsts);
        ARRAY_FREE(stream->gpu_times);
        ARRAY_FREE(stream->likely_hitches);
        free(stream);
    }
    map_free(&retention->streams);
    ARRAY_FREE(retention->live_streams);
    ARRAY_FREE(retention->windows.open);
    ARRAY_FREE(retention->ended_streams);
}
