#include "recorder/sources/rings/ordered_records.h"

#include "base/units.h"
#include "recorder/sources/rings/cycles.h"
#include "recorder/sources/rings/fibers.h"
#include "recorder/sources/rings/requests.h"
#include "recorder/sources/rings/streams.h"

static size_t place_of_op(const struct reader *reader, const char *name) {
    size_t place = 0;
    while (place < reader->process->ops.count && reader->process->ops.items[place].name != name)
        place++;
    return place;
}

static void note_op(struct reader *reader, const char *name, uint64_t bytes) {
    size_t place = place_of_op(reader, name);
    if (place < reader->process->ops.count)
        reader->process->ops.items[place].bytes = add_bytes(reader->process->ops.items[place].bytes, bytes);
    else if (place < PRESENT_MAX_OPS)
        ARRAY_PUSH(reader->process->ops, (struct op){name, bytes});
    else
        reader->sink->losses[LOSS_NAMES]++;
}

static void withdraw_op(struct reader *reader, const char *name) {
    size_t place = place_of_op(reader, name);
    if (place < reader->process->ops.count)
        ARRAY_REMOVE(reader->process->ops, place, 1);
}

static void take_fact(struct reader *reader, const struct ordered_record *ordered) {
    struct fact_entry fact = {process_site_name(reader->process, reader->sink, ordered->head.word),
                              process_site_name(reader->process, reader->sink, (uint32_t)ordered->object.object),
                              false};
    sink_add_entry(reader->sink, &(struct entry){ENTRY_FACT, ordered->time_ns, .fact = fact});
}

static void take_gpu_work(struct reader *reader, const struct ordered_record *ordered) {
    const struct jd_record_gpu_work *record = &ordered->gpu_work;
    struct gpu_reading reading = {tick_clock_to_ns(reader->clock, record->earliest_ticks),
                                  tick_clock_to_ns(reader->clock, record->submit_ticks), ordered->time_ns, record};
    gpu_frames_take_work(&reader->gpu_frames, reader->sink, reader->process->id, &reading);
}

static void pass_on_to_display(struct reader *reader, const struct ordered_record *ordered) {
    struct screen_news news = {ordered->time_ns, .picture = ordered->picture};
    if (record_type(&ordered->head) == JD_RECORD_WINDOW)
        news.window = ordered->window;
    reader->process->has_windows = true;
    ARRAY_PUSH(reader->process->screen_news, news);
}

static void take(struct reader *reader, const struct ordered_record *ordered) {
    switch (record_type(&ordered->head)) {
    case JD_RECORD_OP:
        note_op(reader, process_site_name(reader->process, reader->sink, ordered->head.word), ordered->object.object);
        break;
    case JD_RECORD_OP_WITHDRAWN:
        withdraw_op(reader, process_site_name(reader->process, reader->sink, ordered->head.word));
        break;
    case JD_RECORD_PAUSE_END: /* only the end of a long pause comes here */
        note_op(reader, catalog_string(&reader->sink->names, "gc"), 0);
        break;
    case JD_RECORD_SUM:
        stat_table_take_sum(reader, ordered->head.word, ordered->object.object);
        break;
    case JD_RECORD_PROFILE_RESET:
    case JD_RECORD_PROFILE_REQUEST:
        pass_on_profile_request(reader, ordered);
        break;
    case JD_RECORD_GPU_WORK:
        take_gpu_work(reader, ordered);
        break;
    case JD_RECORD_GPU_CLOCK:
        gpu_frames_take_clock(&reader->gpu_frames, ordered->head.word, ordered->time_ns, ordered->object.object);
        break;
    case JD_RECORD_GPU_PROGRESS:
        gpu_frames_take_progress(&reader->gpu_frames, reader->sink, ordered->head.word, ordered->thread,
                                 tick_clock_to_ns(reader->clock, ordered->object.object));
        break;
    case JD_RECORD_CYCLE:
        cycles_take(reader, ordered);
        break;
    case JD_RECORD_WINDOW:
    case JD_RECORD_PICTURE:
        pass_on_to_display(reader, ordered);
        break;
    case JD_RECORD_FACT:
        take_fact(reader, ordered);
        break;
    case JD_RECORD_FIBER_NAME:
    case JD_RECORD_FIBER_END:
    case JD_RECORD_FIBER_STATE:
    case JD_RECORD_FIBER_WAKE:
        fibers_take(reader, ordered);
        break;
    default:
        streams_take(reader, ordered);
    }
}

static int by_time(const void *a, const void *b) {
    const struct ordered_record *first = a;
    const struct ordered_record *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->order, second->order);
}

void ordered_records_take(struct reader *reader, int64_t until_ns) {
    ARRAY_SORT(reader->ordered, by_time);
    size_t taken = 0;
    while (taken < reader->ordered.count && reader->ordered.items[taken].time_ns <= until_ns)
        take(reader, &reader->ordered.items[taken++]);
    ARRAY_REMOVE(reader->ordered, 0, taken);
    streams_expire(reader, until_ns);
}
