#include "ui/text/marks_text.h"

#include <inttypes.h>

#include "base/memory.h"
#include "ui/text/cycles_text.h"
#include "ui/text/json_value.h"
#include "ui/text/outsider_text.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

static size_t place_of_stream(const struct report *report, uint32_t id) {
    size_t place = 0;
    while (place + 1 < report->streams.count && report->streams.items[place]->id != id)
        place++;
    return place;
}

static const char *noun_of(const struct report *report, uint32_t stream) {
    return frame_noun(report->streams.items[place_of_stream(report, stream)]);
}

static void print_name_of(const struct printer *printer, const struct report *report, uint32_t stream) {
    print_stream_name(printer, report, report->streams.items[place_of_stream(report, stream)]);
}

/* Of the streams that moved before the mark, the one that the report lists first. Null if none moved. */
static const struct marked_stream *main_stream(const struct report *report, const struct mark *mark) {
    const struct marked_stream *first = NULL;
    ARRAY_EACH (stream, mark->streams)
        if (stream->moving_frames &&
            (!first || place_of_stream(report, stream->id) < place_of_stream(report, first->id)))
            first = stream;
    return first;
}

/* A stall that no present ended is no frame, so the mark has not counted it. */
static const struct stall *unended_stall(const struct report *report, const struct mark *mark) {
    ARRAY_EACH (stall, report->stalls)
        if (stall_is_hang(stall) && stall->start_ns < mark->time_ns && stall->end_ns > mark->from_ns)
            return stall;
    return NULL;
}

/* The longest time before the mark in which pictures were handed over but not shown; null if there was none. */
static const struct holdup *worst_holdup(const struct report *report, const struct mark *mark) {
    const struct holdup *worst = NULL;
    ARRAY_EACH (stream, report->streams)
        ARRAY_EACH (holdup, (*stream)->screen.holdups)
            if (holdup->end_ns > mark->from_ns && holdup->start_ns < mark->time_ns &&
                (!worst || holdup->lost_ns > worst->lost_ns))
                worst = holdup;
    return worst;
}

static void print_when(const struct printer *printer, const struct mark *mark, int64_t end_ns) {
    if (end_ns >= mark->time_ns)
        print(printer, PLAIN, "At that moment");
    else
        print(printer, PLAIN, "%s before", duration_words(mark->time_ns - end_ns).text);
}

static void print_holdup(const struct printer *printer, const struct mark *mark, const struct holdup *holdup) {
    const char *state = peer_state_words(&(struct outsider){.kind = (uint8_t)holdup->server_state});
    print_when(printer, mark, holdup->end_ns);
    print(printer, PLAIN, ", the screen stood still for ");
    print(printer, BAD, "%s", duration_words(holdup->end_ns - holdup->start_ns).text);
    print(printer, PLAIN, ", though a newer picture had been presented%s%s", state ? "; the display server was " : "",
          state ? state : "");
}

static void print_hitch(const struct printer *printer, const struct report *report, const struct mark *mark,
                        const struct marked_hitch *hitch) {
    const struct marked_frame *frame = &hitch->frame;
    print_when(printer, mark, frame->end_ns);
    print(printer, PLAIN, ", %s %" PRIu64, noun_of(report, frame->stream), frame->number);
    if (report->streams.count > 1) {
        print(printer, PLAIN, " of ");
        print_name_of(printer, report, frame->stream);
    }
    print(printer, PLAIN, " took ");
    print(printer, BAD, "%s", duration_words(frame->end_ns - frame->start_ns).text);
    if (hitch->has_cause) {
        print(printer, PLAIN, ": ");
        print_cause(printer, &hitch->cause);
    }
}

static void print_no_hitch(const struct printer *printer, const struct report *report, const struct mark *mark) {
    const struct marked_stream *stream = main_stream(report, mark);
    int64_t window_ns = mark->time_ns - mark->from_ns;
    struct words window = duration_words(window_ns);
    if (window_ns == MARK_WINDOW_NS)
        snprintf(window.text, sizeof window.text, "%d s", (int)(window_ns / SECOND));
    if (!stream) {
        print(printer, PLAIN, "%s the %s before.",
              mark->streams.count ? "Nothing moved in" : "The recording has no frame from", window.text);
        return;
    }
    print(printer, PLAIN, "%s in the %s before. The longest of %s",
          stream->timed_frames ? "Nothing was late" : "No frame could be judged", window.text,
          counted_words(stream->moving_frames, noun_of(report, stream->id)).text);
    if (report->streams.count > 1) {
        print(printer, PLAIN, " of ");
        print_name_of(printer, report, stream->id);
    }
    print(printer, PLAIN, ", %s %" PRIu64 ", took %s.", noun_of(report, stream->id), stream->longest.number,
          duration_words(stream->longest.end_ns - stream->longest.start_ns).text);
}

void print_mark_answer(const struct printer *printer, const struct report *report, const struct mark *mark) {
    const struct stall *stall = unended_stall(report, mark);
    if (stall) {
        print_name_of(printer, report, stall->stream);
        print(printer, BAD, " had hung %s before", duration_words(mark->time_ns - stall->start_ns).text);
        print(printer, PLAIN, "; judder report --stalls shows where.");
    } else if (mark->hitch_count) {
        print_hitch(printer, report, mark, &mark->hitches.items[0]);
    } else if (worst_holdup(report, mark)) {
        print_holdup(printer, mark, worst_holdup(report, mark));
    } else {
        print_no_hitch(printer, report, mark);
    }
}

static void print_mark(const struct printer *printer, const struct report *report, const struct mark *mark,
                       bool brief) {
    print(printer, STRONG, "Mark %" PRIu64, mark->number);
    print(printer, PLAIN, ", %s in", duration_words(max_ns(mark->time_ns - report->start_ns, 0)).text);
    if (mark->note)
        print(printer, STRONG, ": %s", mark->note);
    end_line(printer);
    print(printer, PLAIN, "  ");
    print_mark_answer(printer, report, mark);
    end_line(printer);
    if (brief)
        return;
    for (size_t index = unended_stall(report, mark) ? 0 : 1; index < mark_listed_hitches(mark); index++) {
        print(printer, PLAIN, "  ");
        print_hitch(printer, report, mark, &mark->hitches.items[index]);
        end_line(printer);
    }
    if (mark->hitch_count > MARK_MAX_HITCHES) {
        print(printer, FAINT, "  and %s", counted_words(mark->hitch_count - MARK_MAX_HITCHES, "shorter hitch").text);
        end_line(printer);
    }
    const struct holdup *holdup = mark->hitch_count ? worst_holdup(report, mark) : NULL;
    if (holdup) {
        print(printer, PLAIN, "  ");
        print_holdup(printer, mark, holdup);
        end_line(printer);
    }
}

void print_marks(const struct printer *printer, const struct report *report, size_t most, bool brief) {
    const struct marks *marks = &report->marks;
    size_t shown = marks->latest.count < most ? marks->latest.count : most;
    if (!shown)
        return;
    if (shown < marks->count) {
        print(printer, FAINT, shown == 1 ? "This is the last" : "These are the last %zu", shown);
        print(printer, FAINT, " of %s%s.", counted_words(marks->count, "mark").text,
              shown < marks->latest.count ? "; judder report --all lists more" : "");
        end_line(printer);
    }
    for (size_t index = marks->latest.count - shown; index < marks->latest.count; index++)
        print_mark(printer, report, &marks->latest.items[index], brief);
    end_line(printer);
}

static json_t *frame_json(const struct report *report, const struct marked_frame *frame) {
    return json_pack("{s:I, s:o, s:s, s:I, s:I, s:I}", "stream", (json_int_t)place_of_stream(report, frame->stream),
                     "frame", json_count(frame->number), "class", frame_class_name(frame->class), "start_ns",
                     (json_int_t)frame->start_ns, "end_ns", (json_int_t)frame->end_ns, "ns",
                     (json_int_t)(frame->end_ns - frame->start_ns));
}

static json_t *hitches_json(const struct report *report, const struct mark *mark) {
    json_t *all = json_array();
    for (size_t index = 0; index < mark_listed_hitches(mark); index++) {
        const struct marked_hitch *hitch = &mark->hitches.items[index];
        char *text = hitch->has_cause ? cause_sentence(&hitch->cause) : NULL;
        json_t *object = frame_json(report, &hitch->frame);
        json_object_update_new(object,
                               json_pack("{s:I, s:s?}", "lost_ns", (json_int_t)hitch->frame.lost_ns, "text", text));
        json_array_append_new(all, object);
        free(text);
    }
    return all;
}

json_t *marks_json(const struct report *report) {
    json_t *all = json_array();
    ARRAY_EACH (mark, report->marks.latest) {
        struct text_buffer answer;
        print_mark_answer(text_buffer_open(&answer), report, mark);
        char *text = text_buffer_close(&answer);
        const struct marked_stream *stream = main_stream(report, mark);
        json_array_append_new(all, json_pack("{s:o, s:I, s:I, s:s?, s:s, s:o, s:o, s:o, s:b}", "number",
                                             json_count(mark->number), "time_ns", (json_int_t)mark->time_ns, "from_ns",
                                             (json_int_t)mark->from_ns, "note", mark->note, "text", text, "hitch_count",
                                             json_count(mark->hitch_count), "hitches", hitches_json(report, mark),
                                             "longest", stream ? frame_json(report, &stream->longest) : json_null(),
                                             "stalled", unended_stall(report, mark) != NULL));
        free(text);
    }
    return all;
}
