#include "record/keep/history.h"

#include "base/units.h"

enum { EVENTS_BETWEEN_MARKS = 10000 };

void history_want(struct history *history, int64_t start_ns, int64_t end_ns) {
    spans_add(&history->wanted, max_ns(start_ns, history->settled_ns), end_ns);
}

/* A long wait ends, and so arrives, after the window that it overlaps has been settled. */
static inline bool is_wanted(const struct history *history, int64_t start_ns, int64_t end_ns) {
    if (start_ns <= history->written_until_ns && history->written_until_ns)
        return true;
    ARRAY_EACH (window, history->wanted)
        if (window->end_ns >= start_ns)
            return window->start_ns <= end_ns;
    return false;
}

static bool pay_in_flood(struct history *history, struct allowance *own, struct quota quota, int64_t units,
                         int64_t time_ns) {
    if (history->keeps_floods)
        allowance_spend(&history->events, EVENT_QUOTA, 1, time_ns);
    return history->keeps_floods || allowance_take(own, quota, units, time_ns);
}

static void settle_lines(struct history *history, struct scribe *scribe, const struct series *series) {
    if (!is_wanted(history, series->start_ns, series->end_ns)) {
        history->traces_left_out += series->count;
        return;
    }
    EACH_HELD_LINE (line, series) {
        int64_t time_ns = series->base_ns + line->time_ns;
        if (line->written)
            continue;
        if (is_wanted(history, time_ns, time_ns) &&
            pay_in_flood(history, &history->lines, HELD_LINE_QUOTA, units_of_line(line->word_count), series->end_ns)) {
            scribe_write_line(scribe, series, line);
            history->events_written++;
        } else {
            history->traces_left_out++;
        }
    }
}

/* One batch on its way to the file. */
struct settling {
    struct history *history;
    struct roster *roster;
    struct scribe *scribe;
    int64_t time_ns;
    uint64_t introduced; /* the thread of the last event */
    uint64_t chunks;
};

static bool pay_for_event(struct history *history, const struct event *event, int64_t time_ns) {
    if (event->type != EVENT_ZONE || event->end_ns - event->start_ns >= BRIEF_ZONE_NS) {
        allowance_spend(&history->events, EVENT_QUOTA, 1, time_ns);
        return true;
    }
    bool is_paid = pay_in_flood(history, &history->brief_zones, BRIEF_ZONE_QUOTA, 1, time_ns);
    history->zones_left_out += !is_paid;
    return is_paid;
}

static void write_event(struct settling *settling, const struct entry *entry, const struct raw_stack *stack) {
    struct scribe *scribe = settling->scribe;
    const struct event *event = &entry->event;
    if (!pay_for_event(settling->history, event, settling->time_ns))
        return;
    /* Seconds of events may be settled at once, which could be more than the whole file may hold. */
    if (entry->type == ENTRY_EVENT && scribe->chunks != settling->chunks && scribe_turn_page(scribe))
        settling->introduced = 0;
    settling->chunks = scribe->chunks;
    if (settling->introduced != thread_key(event->image, event->thread))
        roster_introduce(settling->roster, scribe, event->image, event->thread);
    settling->introduced = thread_key(event->image, event->thread);
    scribe_write(scribe, entry, stack);
    settling->history->events_written++;
}

static void settle_zones(struct settling *settling, const struct series *series) {
    if (!is_wanted(settling->history, series->start_ns, series->end_ns))
        return;
    for (size_t index = 0; index < series->count; index++) {
        struct event zone = unpack_zone(series, index);
        if (is_wanted(settling->history, zone.start_ns, zone.end_ns))
            write_event(settling, &(struct entry){ENTRY_EVENT, zone.end_ns, .event = zone}, NULL);
    }
}

static void settle_batch(struct history *history, struct roster *roster, struct scribe *scribe,
                         const struct batch *batch) {
    /* Threads first, since a thread's lanes are read one after another and its name is in only one. */
    ARRAY_EACH (item, batch->items) {
        enum entry_type type = item->entry.type;
        if (type == ENTRY_THREAD || type == ENTRY_THREAD_END || type == ENTRY_IMAGE_END)
            roster_update(roster, scribe, item);
    }
    ARRAY_EACH (series, batch->lines)
        if (series->count)
            settle_lines(history, scribe, series);
    struct settling settling = {history, roster, scribe, batch->time_ns, .chunks = 0};
    ARRAY_EACH (series, batch->zones)
        settle_zones(&settling, series);
    ARRAY_EACH (item, batch->items) {
        const struct entry *entry = &item->entry;
        if (entry->type == ENTRY_STALL_THREAD ||
            (entry->type == ENTRY_EVENT && is_wanted(history, entry->event.start_ns, entry->event.end_ns)))
            write_event(&settling, entry, item->stack);
        else if (entry->type == ENTRY_STALL)
            scribe_write(scribe, entry, NULL);
    }
    roster_sweep(roster, scribe);
}

/* Says which parts of the time up to `time_ns` the file holds whole. */
static void close_windows(struct history *history, struct scribe *scribe, int64_t time_ns) {
    size_t closed = 0;
    ARRAY_EACH (window, history->wanted) {
        if (window->start_ns >= time_ns)
            break;
        history->written_until_ns = min_ns(window->end_ns, time_ns);
        scribe_write(scribe, &(struct entry){ENTRY_KEPT, history->written_until_ns, .kept_from_ns = window->start_ns},
                     NULL);
        closed += window->end_ns <= time_ns;
        window->start_ns = history->written_until_ns;
    }
    ARRAY_REMOVE(history->wanted, 0, closed);
    history->settled_ns = time_ns;
}

static void mark_settled(struct history *history, struct scribe *scribe, int64_t time_ns) {
    if (time_ns > history->settled_ns) {
        close_windows(history, scribe, time_ns);
        scribe_write(scribe, &(struct entry){ENTRY_SETTLED, time_ns, .kept_from_ns = 0}, NULL);
    }
}

void history_settle(struct history *history, struct roster *roster, struct scribe *scribe, int64_t time_ns,
                    size_t most_bytes) {
    int64_t settled_ns = history->settled_ns;
    uint64_t left_out = history->traces_left_out;
    uint64_t marked_at = history->events_written;
    while (history->batches.first &&
           (history->batches.first->time_ns <= time_ns || history->batches.bytes > most_bytes)) {
        struct batch *batch = batch_list_pop(&history->batches);
        settle_batch(history, roster, scribe, batch);
        settled_ns = max_ns(settled_ns, batch->time_ns);
        batch_free(batch);
        /* A reader holds events until it is told that they are settled. */
        if (history->events_written - marked_at > EVENTS_BETWEEN_MARKS) {
            mark_settled(history, scribe, settled_ns);
            marked_at = history->events_written;
        }
    }
    if (history->traces_left_out != left_out)
        scribe_write(scribe,
                     &(struct entry){ENTRY_TRACES_LEFT_OUT, settled_ns, .traces_left_out = history->traces_left_out},
                     NULL);
    mark_settled(history, scribe, settled_ns);
}

int64_t history_last_stretch(const struct history *history, size_t most_events) {
    size_t events = 0;
    for (const struct batch *batch = history->batches.first; batch; batch = batch->next)
        events += batch_event_count(batch);
    int64_t start_ns = 0;
    for (const struct batch *batch = history->batches.first; batch && batch->next && events > most_events;
         batch = batch->next) {
        events -= batch_event_count(batch);
        start_ns = batch->time_ns;
    }
    return start_ns;
}

void history_free(struct history *history) {
    batch_list_free(&history->batches);
    ARRAY_FREE(history->wanted);
}
