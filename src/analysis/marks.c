#include "analysis/marks.h"

/* A mark reaches the recording within about a second. */
static const int64_t REMEMBER_NS = MARK_WINDOW_NS + 2 * SECOND;

enum { MAX_RECENT_FRAMES = 1 << 16, MAX_RECENT_HITCHES = 256 };

static bool is_before(const struct marked_frame *frame, const struct mark *mark) {
    return frame->end_ns > mark->from_ns && frame->start_ns < mark->time_ns;
}

static struct marked_stream *stream_in(struct mark *mark, uint32_t id) {
    ARRAY_EACH (stream, mark->streams)
        if (stream->id == id)
            return stream;
    ARRAY_PUSH(mark->streams, (struct marked_stream){.id = id});
    return &ARRAY_LAST(mark->streams);
}

/* An insertion sort, which then drops the stream's least hitch if it has too many. */
static void rank_hitch(struct mark *mark, struct marked_stream *stream, const struct marked_frame *frame) {
    ARRAY_PUSH(mark->hitches, (struct marked_hitch){.frame = *frame});
    struct marked_hitch *hitches = mark->hitches.items;
    size_t place = mark->hitches.count - 1;
    for (; place && hitches[place - 1].frame.lost_ns < frame->lost_ns; place--)
        hitches[place] = hitches[place - 1];
    hitches[place] = (struct marked_hitch){.frame = *frame};
    mark->hitch_count++;
    if (++stream->hitches <= MARK_MAX_HITCHES)
        return;
    for (place = mark->hitches.count - 1; hitches[place].frame.stream != stream->id;)
        place--;
    ARRAY_REMOVE(mark->hitches, place, 1);
}

static void count_frame(struct mark *mark, const struct marked_frame *frame) {
    if (!is_before(frame, mark))
        return;
    struct marked_stream *stream = stream_in(mark, frame->stream);
    if (frame->class < FRAME_UNTIMED)
        return;
    stream->moving_frames++;
    stream->timed_frames += frame->class != FRAME_UNTIMED;
    if (frame->end_ns - frame->start_ns >= stream->longest.end_ns - stream->longest.start_ns)
        stream->longest = *frame;
    if (frame->class >= FRAME_LATE)
        rank_hitch(mark, stream, frame);
}

static void set_cause(struct marked_hitch *hitch, uint32_t stream, uint64_t number, const struct cause *cause) {
    if (hitch->frame.stream == stream && hitch->frame.number == number) {
        hitch->has_cause = true;
        hitch->cause = *cause;
    }
}

static void set_cause_in(struct mark *mark, uint32_t stream, uint64_t number, const struct cause *cause) {
    ARRAY_EACH (hitch, mark->hitches)
        set_cause(hitch, stream, number, cause);
}

static void free_mark(struct mark *mark) {
    ARRAY_FREE(mark->streams);
    ARRAY_FREE(mark->hitches);
}

void marks_add(struct marks *marks, const struct entry *entry, int64_t earliest_ns) {
    if (marks->latest.count == MAX_MARKS) {
        free_mark(&marks->latest.items[0]);
        ARRAY_REMOVE(marks->latest, 0, 1);
    }
    int64_t from_ns = min_ns(max_ns(entry->time_ns - MARK_WINDOW_NS, earliest_ns), entry->time_ns);
    ARRAY_PUSH(marks->latest, (struct mark){++marks->count, entry->mark.note, from_ns, .time_ns = entry->time_ns});
    struct mark *mark = &ARRAY_LAST(marks->latest);
    ARRAY_EACH (frame, marks->recent_frames)
        count_frame(mark, frame);
    ARRAY_EACH (hitch, marks->recent_hitches)
        set_cause_in(mark, hitch->frame.stream, hitch->frame.number, &hitch->cause);
}

void marks_add_frame(struct marks *marks, const struct marked_frame *frame) {
    /* Half go at a time, so that each is moved about once. */
    size_t half = marks->recent_frames.count / 2;
    if (half &&
        (2 * half == MAX_RECENT_FRAMES || marks->recent_frames.items[half].end_ns < frame->end_ns - REMEMBER_NS))
        ARRAY_REMOVE(marks->recent_frames, 0, half);
    ARRAY_PUSH(marks->recent_frames, *frame);
    ARRAY_EACH (mark, marks->latest)
        count_frame(mark, frame);
}

void marks_add_cause(struct marks *marks, const struct marked_frame *frame, const struct cause *cause) {
    size_t old = marks->recent_hitches.count == MAX_RECENT_HITCHES ? MAX_RECENT_HITCHES / 4 : 0;
    while (old < marks->recent_hitches.count &&
           marks->recent_hitches.items[old].frame.end_ns < frame->end_ns - REMEMBER_NS)
        old++;
    ARRAY_REMOVE(marks->recent_hitches, 0, old);
    ARRAY_PUSH(marks->recent_hitches, (struct marked_hitch){*frame, true, *cause});
    ARRAY_EACH (mark, marks->latest)
        set_cause_in(mark, frame->stream, frame->number, cause);
}

void marks_refine_cause(struct marks *marks, uint32_t stream, uint64_t frame_number, const struct cause *cause) {
    ARRAY_EACH (hitch, marks->recent_hitches)
        set_cause(hitch, stream, frame_number, cause);
    ARRAY_EACH (mark, marks->latest)
        set_cause_in(mark, stream, frame_number, cause);
}

void marks_forget_stream(struct marks *marks, uint32_t stream) {
    ARRAY_EACH (mark, marks->latest) {
        for (size_t index = mark->hitches.count; index--;)
            if (mark->hitches.items[index].frame.stream == stream)
                ARRAY_REMOVE(mark->hitches, index, 1);
        for (size_t index = mark->streams.count; index--;) {
            if (mark->streams.items[index].id == stream) {
                mark->hitch_count -= mark->streams.items[index].hitches;
                ARRAY_REMOVE(mark->streams, index, 1);
            }
        }
    }
}

void marks_free(struct marks *marks) {
    ARRAY_EACH (mark, marks->latest)
        free_mark(mark);
    ARRAY_FREE(marks->latest);
    ARRAY_FREE(marks->recent_frames);
    ARRAY_FREE(marks->recent_hitches);
}
