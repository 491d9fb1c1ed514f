#include "recorder/retain/pending_events.h"

#include "base/units.h"

enum { EVENTS_BETWEEN_MARKS = 10000 };

void pending_events_want(struct pending_events *pending, int64_t start_ns, int64_t end_ns) {
    spans_add(&pending->wanted, max_ns(start_ns, pending->watermark_ns), end_ns);
}

/* A long wait ends, and so arrives, after the window that it overlaps has been settled. And what began while
 * the collector was reading counts from its batch's time, since no window reaches further yet. */
static inline bool is_wanted(const struct pending_events *pending, int64_t start_ns, int64_t end_ns) {
    if (start_ns <= pending->written_until_ns && pending->written_until_ns)
        return true;
    start_ns = min_ns(start_ns, pending->batch_ns);
    ARRAY_EACH (window, pending->wanted)
        if (window->end_ns >= start_ns)
            return window->start_ns <= end_ns;
    return false;
}

static bool admit_in_flood(struct pending_events *pending, struct token_bucket *own, struct token_rate rate,
                           int64_t units, int64_t time_ns) {
    if (pending->keeps_floods)
        token_bucket_spend(&pending->events, EVENT_TOKEN_RATE, 1, time_ns);
    return pending->keeps_floods || token_bucket_take(own, rate, units, time_ns);
}

static void flush_lines(struct pending_events *pending, struct chunk_writer *writer, const struct series *series) {
    if (!is_wanted(pending, series->start_ns, series->end_ns)) {
        pending->traces_left_out += series->count;
        return;
    }
    EACH_HELD_LINE (line, series) {
        int64_t time_ns = series->base_ns + line->time_ns;
        if (line->written)
            continue;
        if (is_wanted(pending, time_ns, time_ns) && admit_in_flood(pending, &pending->lines, HELD_LINE_TOKEN_RATE,
                                                                   units_of_line(line->word_count), series->end_ns)) {
            chunk_writer_write_line(writer, series, line);
            pending->events_written++;
        } else {
            pending->traces_left_out++;
        }
    }
}

/* One batch on its way to the file. */
struct flush {
    struct pending_events *pending;
    struct thread_registry *registry;
    struct chunk_writer *writer;
    int64_t time_ns;
    uint64_t described; /* the thread of the last event */
    uint64_t chunks;
};

static bool admit_event(struct pending_events *pending, const struct event *event, int64_t time_ns) {
    if (event->type != EVENT_ZONE || event->end_ns - event->start_ns >= BRIEF_ZONE_NS) {
        token_bucket_spend(&pending->events, EVENT_TOKEN_RATE, 1, time_ns);
        return true;
    }
    bool is_admitted = admit_in_flood(pending, &pending->brief_zones, BRIEF_ZONE_TOKEN_RATE, 1, time_ns);
    pending->zones_left_out += !is_admitted;
    return is_admitted;
}

static void write_event(struct flush *flush, const struct entry *entry, const struct raw_stack *stack) {
    struct chunk_writer *writer = flush->writer;
    const struct event *event = &entry->event;
    if (!admit_event(flush->pending, event, flush->time_ns))
        return;
    /* Seconds of events may be settled at once, which could be more than the whole file may hold. */
    if (entry->type == ENTRY_EVENT && writer->chunks != flush->chunks && chunk_writer_rotate_segment(writer))
        flush->described = 0;
    flush->chunks = writer->chunks;
    if (flush->described != thread_key(event->process, event->thread))
        thread_registry_describe(flush->registry, writer, event->process, event->thread);
    flush->described = thread_key(event->process, event->thread);
    chunk_writer_write(writer, entry, stack);
    flush->pending->events_written++;
}

static void flush_zones(struct flush *flush, const struct series *series) {
    if (!is_wanted(flush->pending, series->start_ns, series->end_ns))
        return;
    for (size_t index = 0; index < series->count; index++) {
        struct event zone = unpack_zone(series, index);
        if (is_wanted(flush->pending, zone.start_ns, zone.end_ns))
            write_event(flush, &(struct entry){ENTRY_EVENT, zone.end_ns, .event = zone}, NULL);
    }
}

static void flush_batch(struct pending_events *pending, struct thread_registry *registry, struct chunk_writer *writer,
                        const struct batch *batch) {
    pending->batch_ns = batch->time_ns;
    /* Threads first, since a thread's rings are read one after another and its name is in only one. */
    ARRAY_EACH (item, batch->items) {
        enum entry_type type = item->entry.type;
        if (type == ENTRY_THREAD || type == ENTRY_THREAD_END || type == ENTRY_PROCESS_END)
            thread_registry_update(registry, writer, item);
    }
    ARRAY_EACH (series, batch->lines)
        if (series->count)
            flush_lines(pending, writer, series);
    struct flush flush = {pending, registry, writer, batch->time_ns, .chunks = 0};
    ARRAY_EACH (series, batch->zones)
        flush_zones(&flush, series);
    ARRAY_EACH (item, batch->items) {
        const struct entry *entry = &item->entry;
        if (entry->type == ENTRY_STALL_THREAD ||
            (entry->type == ENTRY_EVENT && is_wanted(pending, entry->event.start_ns, entry->event.end_ns)))
            write_event(&flush, entry, item->stack);
        else if (entry->type == ENTRY_STALL)
            chunk_writer_write(writer, entry, NULL);
    }
    thread_registry_sweep(registry, writer);
}

/* Says which parts of the time up to `time_ns` the file holds whole. */
static void close_windows(struct pending_events *pending, struct chunk_writer *writer, int64_t time_ns) {
    size_t closed = 0;
    ARRAY_EACH (window, pending->wanted) {
        if (window->start_ns >= time_ns)
            break;
        pending->written_until_ns = min_ns(window->end_ns, time_ns);
        chunk_writer_write(
            writer, &(struct entry){ENTRY_KEPT, pending->written_until_ns, .kept_from_ns = window->start_ns}, NULL);
        closed += window->end_ns <= time_ns;
        window->start_ns = pending->written_until_ns;
    }
    ARRAY_REMOVE(pending->wanted, 0, closed);
    pending->watermark_ns = time_ns;
}

static void write_watermark(struct pending_events *pending, struct chunk_writer *writer, int64_t time_ns) {
    if (time_ns > pending->watermark_ns) {
        close_windows(pending, writer, time_ns);
        chunk_writer_write(writer, &(struct entry){ENTRY_SETTLED, time_ns, .kept_from_ns = 0}, NULL);
    }
}

void pending_events_flush(struct pending_events *pending, struct thread_registry *registry, struct chunk_writer *writer,
                          int64_t time_ns, size_t most_bytes) {
    int64_t watermark_ns = pending->watermark_ns;
    uint64_t left_out = pending->traces_left_out;
    uint64_t marked_at = pending->events_written;
    while (pending->batches.first &&
           (pending->batches.first->time_ns <= time_ns || pending->batches.bytes > most_bytes)) {
        struct batch *batch = batch_list_pop(&pending->batches);
        flush_batch(pending, registry, writer, batch);
        watermark_ns = max_ns(watermark_ns, batch->time_ns);
        batch_free(batch);
        /* A reader holds events until it is told that they are settled. */
        if (pending->events_written - marked_at > EVENTS_BETWEEN_MARKS) {
            write_watermark(pending, writer, watermark_ns);
            marked_at = pending->events_written;
        }
    }
    if (pending->traces_left_out != left_out)
        chunk_writer_write(
            writer, &(struct entry){ENTRY_TRACES_LEFT_OUT, watermark_ns, .traces_left_out = pending->traces_left_out},
            NULL);
    write_watermark(pending, writer, watermark_ns);
}

int64_t pending_events_recent_since(const struct pending_events *pending, size_t most_events) {
    size_t events = 0;
    for (const struct batch *batch = pending->batches.first; batch; batch = batch->next)
        events += batch_event_count(batch);
    int64_t start_ns = 0;
    for (const struct batch *batch = pending->batches.first; batch && batch->next && events > most_events;
         batch = batch->next) {
        events -= batch_event_count(batch);
        start_ns = batch->time_ns;
    }
    return start_ns;
}

void pending_events_free(struct pending_events *pending) {
    batch_list_free(&pending->batches);
    ARRAY_FREE(pending->wanted);
}
