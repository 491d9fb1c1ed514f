#include "recorder/retain/pending_events.h"

#include "base/units.h"

enum { EVENTS_BETWEEN_MARKS = 10000 };

void pending_events_want(struct pending_events *pending_events, int64_t start_ns, int64_t end_ns) {
    spans_add(&pending_events->wanted, max_ns(start_ns, pending_events->settled_ns), end_ns);
}

/* A long wait ends, and so arrives, after the window that it overlaps has been settled. */
static inline bool is_wanted(const struct pending_events *pending_events, int64_t start_ns, int64_t end_ns) {
    if (start_ns <= pending_events->written_until_ns && pending_events->written_until_ns)
        return true;
    ARRAY_EACH (window, pending_events->wanted)
        if (window->end_ns >= start_ns)
            return window->start_ns <= end_ns;
    return false;
}

static bool pay_in_flood(struct pending_events *pending_events, struct token_bucket *own, struct quota quota,
                         int64_t units, int64_t time_ns) {
    if (pending_events->keeps_floods)
        token_bucket_spend(&pending_events->events, EVENT_QUOTA, 1, time_ns);
    return pending_events->keeps_floods || token_bucket_take(own, quota, units, time_ns);
}

static void settle_lines(struct pending_events *pending_events, struct chunk_writer *chunk_writer,
                         const struct series *series) {
    if (!is_wanted(pending_events, series->start_ns, series->end_ns)) {
        pending_events->traces_left_out += series->count;
        return;
    }
    EACH_HELD_LINE (line, series) {
        int64_t time_ns = series->base_ns + line->time_ns;
        if (line->written)
            continue;
        if (is_wanted(pending_events, time_ns, time_ns) &&
            pay_in_flood(pending_events, &pending_events->lines, HELD_LINE_QUOTA, units_of_line(line->word_count),
                         series->end_ns)) {
            chunk_writer_write_line(chunk_writer, series, line);
            pending_events->events_written++;
        } else {
            pending_events->traces_left_out++;
        }
    }
}

/* One batch on its way to the file. */
struct settling {
    struct pending_events *pending_events;
    struct thread_registry *thread_registry;
    struct chunk_writer *chunk_writer;
    int64_t time_ns;
    uint64_t introduced; /* the thread of the last event */
    uint64_t chunks;
};

static bool pay_for_event(struct pending_events *pending_events, const struct event *event, int64_t time_ns) {
    if (event->type != EVENT_ZONE || event->end_ns - event->start_ns >= BRIEF_ZONE_NS) {
        token_bucket_spend(&pending_events->events, EVENT_QUOTA, 1, time_ns);
        return true;
    }
    bool is_paid = pay_in_flood(pending_events, &pending_events->brief_zones, BRIEF_ZONE_QUOTA, 1, time_ns);
    pending_events->zones_left_out += !is_paid;
    return is_paid;
}

static void write_event(struct settling *settling, const struct entry *entry, const struct raw_stack *stack) {
    struct chunk_writer *chunk_writer = settling->chunk_writer;
    const struct event *event = &entry->event;
    if (!pay_for_event(settling->pending_events, event, settling->time_ns))
        return;
    /* Seconds of events may be settled at once, which could be more than the whole file may hold. */
    if (entry->type == ENTRY_EVENT && chunk_writer->chunks != settling->chunks && chunk_writer_turn_page(chunk_writer))
        settling->introduced = 0;
    settling->chunks = chunk_writer->chunks;
    if (settling->introduced != thread_key(event->process, event->thread))
        thread_registry_introduce(settling->thread_registry, chunk_writer, event->process, event->thread);
    settling->introduced = thread_key(event->process, event->thread);
    chunk_writer_write(chunk_writer, entry, stack);
    settling->pending_events->events_written++;
}

static void settle_zones(struct settling *settling, const struct series *series) {
    if (!is_wanted(settling->pending_events, series->start_ns, series->end_ns))
        return;
    for (size_t index = 0; index < series->count; index++) {
        struct event zone = unpack_zone(series, index);
        if (is_wanted(settling->pending_events, zone.start_ns, zone.end_ns))
            write_event(settling, &(struct entry){ENTRY_EVENT, zone.end_ns, .event = zone}, NULL);
    }
}

static void settle_batch(struct pending_events *pending_events, struct thread_registry *thread_registry,
                         struct chunk_writer *chunk_writer, const struct batch *batch) {
    /* Threads first, since a thread's rings are read one after another and its name is in only one. */
    ARRAY_EACH (item, batch->items) {
        enum entry_type type = item->entry.type;
        if (type == ENTRY_THREAD || type == ENTRY_THREAD_END || type == ENTRY_PROCESS_END)
            thread_registry_update(thread_registry, chunk_writer, item);
    }
    ARRAY_EACH (series, batch->lines)
        if (series->count)
            settle_lines(pending_events, chunk_writer, series);
    struct settling settling = {pending_events, thread_registry, chunk_writer, batch->time_ns, .chunks = 0};
    ARRAY_EACH (series, batch->zones)
        settle_zones(&settling, series);
    ARRAY_EACH (item, batch->items) {
        const struct entry *entry = &item->entry;
        if (entry->type == ENTRY_STALL_THREAD ||
            (entry->type == ENTRY_EVENT && is_wanted(pending_events, entry->event.start_ns, entry->event.end_ns)))
            write_event(&settling, entry, item->stack);
        else if (entry->type == ENTRY_STALL)
            chunk_writer_write(chunk_writer, entry, NULL);
    }
    thread_registry_sweep(thread_registry, chunk_writer);
}

/* Says which parts of the time up to `time_ns` the file holds whole. */
static void close_windows(struct pending_events *pending_events, struct chunk_writer *chunk_writer, int64_t time_ns) {
    size_t closed = 0;
    ARRAY_EACH (window, pending_events->wanted) {
        if (window->start_ns >= time_ns)
            break;
        pending_events->written_until_ns = min_ns(window->end_ns, time_ns);
        chunk_writer_write(
            chunk_writer,
            &(struct entry){ENTRY_KEPT, pending_events->written_until_ns, .kept_from_ns = window->start_ns}, NULL);
        closed += window->end_ns <= time_ns;
        window->start_ns = pending_events->written_until_ns;
    }
    ARRAY_REMOVE(pending_events->wanted, 0, closed);
    pending_events->settled_ns = time_ns;
}

static void mark_settled(struct pending_events *pending_events, struct chunk_writer *chunk_writer, int64_t time_ns) {
    if (time_ns > pending_events->settled_ns) {
        close_windows(pending_events, chunk_writer, time_ns);
        chunk_writer_write(chunk_writer, &(struct entry){ENTRY_SETTLED, time_ns, .kept_from_ns = 0}, NULL);
    }
}

void pending_events_settle(struct pending_events *pending_events, struct thread_registry *thread_registry,
                           struct chunk_writer *chunk_writer, int64_t time_ns, size_t most_bytes) {
    int64_t settled_ns = pending_events->settled_ns;
    uint64_t left_out = pending_events->traces_left_out;
    uint64_t marked_at = pending_events->events_written;
    while (pending_events->batches.first &&
           (pending_events->batches.first->time_ns <= time_ns || pending_events->batches.bytes > most_bytes)) {
        struct batch *batch = batch_list_pop(&pending_events->batches);
        settle_batch(pending_events, thread_registry, chunk_writer, batch);
        settled_ns = max_ns(settled_ns, batch->time_ns);
        batch_free(batch);
        /* A reader holds events until it is told that they are settled. */
        if (pending_events->events_written - marked_at > EVENTS_BETWEEN_MARKS) {
            mark_settled(pending_events, chunk_writer, settled_ns);
            marked_at = pending_events->events_written;
        }
    }
    if (pending_events->traces_left_out != left_out)
        chunk_writer_write(
            chunk_writer,
            &(struct entry){ENTRY_TRACES_LEFT_OUT, settled_ns, .traces_left_out = pending_events->traces_left_out},
            NULL);
    mark_settled(pending_events, chunk_writer, settled_ns);
}

int64_t pending_events_last_region(const struct pending_events *pending_events, size_t most_events) {
    size_t events = 0;
    for (const struct batch *batch = pending_events->batches.first; batch; batch = batch->next)
        events += batch_event_count(batch);
    int64_t start_ns = 0;
    for (const struct batch *batch = pending_events->batches.first; batch && batch->next && events > most_events;
         batch = batch->next) {
        events -= batch_event_count(batch);
        start_ns = batch->time_ns;
    }
    return start_ns;
}

void pending_events_free(struct pending_events *pending_events) {
    batch_list_free(&pending_events->batches);
    ARRAY_FREE(pending_events->wanted);
}
