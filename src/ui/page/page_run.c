#include "ui/page/page_run.h"

#include <math.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/varint.h"

enum { MOST_ON_TIME = 32, MOST_DETAILS_SIZE = 150000, CLASS_BITS = 4, SKIPS_NUMBERS = 1 << CLASS_BITS };

static struct page_stream *stream_for(struct page_run *run, uint32_t id) {
    struct page_stream *stream = map_get_pointer(&run->streams, id);
    if (!stream) {
        stream = allocate(sizeof *stream);
        map_put_pointer(&run->streams, id, stream);
    }
    return stream;
}

/* Delta-encodes a frame. Its end time is rounded, and not its interval, so that rounding errors do not add up. */
static void push_frame(struct page_stream *stream, const struct frame *frame, uint64_t number) {
    if (!stream->frame_count++)
        stream->start_ns = frame->start_ns;
    int64_t end_us = nearest_us(frame->present.time_ns - stream->start_ns);
    int64_t interval_us = end_us - stream->end_us;
    int64_t expected_us = frame->expected_ns ? nearest_us(frame->expected_ns) : stream->expected_us;
    bool skips = number != stream->number + 1;
    push_varint(&stream->frames, zigzag_encode(interval_us - stream->interval_us));
    push_varint(&stream->frames, zigzag_encode(expected_us - stream->expected_us) << (CLASS_BITS + 1) |
                                     (skips ? SKIPS_NUMBERS : 0) | frame->class);
    if (skips)
        push_varint(&stream->frames, number);
    stream->end_us = end_us;
    stream->interval_us = interval_us;
    stream->expected_us = expected_us;
    stream->number = number;
}

static void add_frame(void *context, const struct stream_report *report, const struct frame *frame) {
    struct page_run *run = context;
    struct page_stream *stream = stream_for(run, report->id);
    if (stream_has_cycles(report) ? run->cycle_count++ < PAGE_MOST_CYCLES : run->frame_count++ < PAGE_MOST_FRAMES) {
        page_series_add_frame(stream->series, stream->frame_count, frame);
        push_frame(stream, frame, frame_label(report, frame));
    } else {
        stream->frames_left_out++;
    }
    if (run->inner.on_frame)
        run->inner.on_frame(run->inner.context, report, frame);
}

static void add_entry(void *context, const struct entry *entry) {
    struct page_run *run = context;
    uint32_t id = page_series_stream_of(entry);
    if (!run->has_start && (entry->type == ENTRY_RUN || entry->type == ENTRY_PRESENT)) {
        run->has_start = true;
        run->from_ns = entry->time_ns + run->inner.from_ns;
    }
    if (id && entry->time_ns >= run->from_ns && run->point_count++ < PAGE_MOST_POINTS)
        page_series_add_entry(stream_for(run, id)->series, entry);
    if (run->inner.on_entry)
        run->inner.on_entry(run->inner.context, entry);
}

static void add_on_time(struct page_stream *stream, const struct settled_frame *settled) {
    if (settled->evidence->unkept_ns || stream->on_time_seen++ % (UINT64_C(1) << stream->on_time_halvings))
        return;
    ARRAY_PUSH(stream->on_time, detail_new(settled));
    if (stream->on_time.count < MOST_ON_TIME)
        return;
    stream->on_time.count /= 2;
    stream->on_time_halvings++;
    for (size_t index = 0; index < stream->on_time.count; index++) {
        detail_free(stream->on_time.items[2 * index + 1]);
        stream->on_time.items[index] = stream->on_time.items[2 * index];
    }
}

static int by_worth(const void *a, const void *b) {
    const struct detail *first = *(struct detail *const *)a;
    const struct detail *second = *(struct detail *const *)b;
    return first->worth != second->worth ? COMPARE(second->worth, first->worth)
                                         : COMPARE(first->frame.start_ns, second->frame.start_ns);
}

/* The Nth worst hitch of a cause is worth 1/N of the time that it lost, so that no one cause takes all the room. */
static void drop_least_useful(struct page_run *run) {
    ARRAY_EACH (detail, run->hitches)
        (*detail)->worth = (double)hitch_lost_ns(&(*detail)->frame);
    ARRAY_SORT(run->hitches, by_worth);
    struct map ranks = {0};
    ARRAY_EACH (detail, run->hitches) {
        uint64_t cause = hash_mix((*detail)->stream, (*detail)->frame.group);
        map_put(&ranks, cause, map_get(&ranks, cause) + 1);
        (*detail)->worth /= (double)map_get(&ranks, cause);
        if ((*detail)->frame.number == run->inner.frame_number)
            (*detail)->worth = INFINITY;
    }
    map_free(&ranks);
    ARRAY_SORT(run->hitches, by_worth);
    while (run->hitches.count > PAGE_MOST_DETAILS || (run->hitches.count && run->hitches_size > MOST_DETAILS_SIZE)) {
        struct detail *last = run->hitches.items[--run->hitches.count];
        run->least_worth = last->worth;
        run->hitches_size -= detail_size(last);
        detail_free(last);
    }
}

static void add_settled(void *context, const struct settled_frame *settled) {
    struct page_run *run = context;
    const struct hitch *frame = settled->frame;
    struct page_stream *stream = stream_for(run, settled->stream->id);
    bool may_be_kept = frame->class >= FRAME_LATE && (double)hitch_lost_ns(frame) > run->least_worth;
    if (frame->class == FRAME_ON_TIME && settled->evidence)
        add_on_time(stream, settled);
    if (frame->number > stream->number || (!may_be_kept && frame->number != run->inner.frame_number))
        return;
    ARRAY_PUSH(run->hitches, detail_new(settled));
    run->hitches_size += detail_size(ARRAY_LAST(run->hitches));
    if (run->hitches.count > 2 * (size_t)PAGE_MOST_DETAILS || run->hitches_size > 2 * (size_t)MOST_DETAILS_SIZE)
        drop_least_useful(run);
}

void page_run_begin(struct page_run *run, struct analysis_options *options) {
    *run = (struct page_run){.least_worth = -1, .inner = *options};
    options->on_frame = add_frame;
    options->on_settled = add_settled;
    options->on_entry = add_entry;
    options->context = run;
}

void page_run_finish(struct page_run *run, const struct report *report, const char *name) {
    run->report = report;
    run->name = name;
    drop_least_useful(run);
}

static double distance_ns(const struct detail *a, const struct detail *b) {
    int64_t longer_ns = (a->frame.end_ns - a->frame.start_ns) - (b->frame.end_ns - b->frame.start_ns);
    return fabs((double)longer_ns) + fabs((double)(a->work_ns - b->work_ns));
}

const struct detail *typical_frame(const struct page_stream *stream) {
    const struct detail *best = NULL;
    double least_ns = INFINITY;
    ARRAY_EACH (candidate, stream->on_time) {
        double sum_ns = 0;
        ARRAY_EACH (other, stream->on_time)
            sum_ns += distance_ns(*candidate, *other);
        best = sum_ns < least_ns ? *candidate : best;
        least_ns = fmin(sum_ns, least_ns);
    }
    return best;
}

static void free_details(detail_array *details) {
    ARRAY_EACH (detail, *details)
        detail_free(*detail);
    ARRAY_FREE(*details);
}

void page_run_free(struct page_run *run) {
    MAP_EACH (entry, run->streams) {
        struct page_stream *stream = map_entry_pointer(entry);
        ARRAY_FREE(stream->frames);
        page_series_clear(stream->series);
        free_details(&stream->on_time);
        free(stream);
    }
    map_free(&run->streams);
    free_details(&run->hitches);
}
