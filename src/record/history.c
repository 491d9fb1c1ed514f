#include "record/history.h"

#include "base/units.h"

void history_want(struct history *history, int64_t start_ns, int64_t end_ns) {
    start_ns = max_ns(start_ns, history->settled_ns);
    if (end_ns <= start_ns)
        return;
    size_t end = history->wanted.count;
    while (end && history->wanted.items[end - 1].start_ns > end_ns)
        end--;
    size_t first = end;
    for (; first && history->wanted.items[first - 1].end_ns >= start_ns; first--) {
        start_ns = min_ns(start_ns, history->wanted.items[first - 1].start_ns);
        end_ns = max_ns(end_ns, history->wanted.items[first - 1].end_ns);
    }
    ARRAY_REMOVE(history->wanted, first, end - first);
    ARRAY_RESERVE(history->wanted, history->wanted.count + 1);
    struct window *place = &history->wanted.items[first];
    memmove(place + 1, place, (history->wanted.count++ - first) * sizeof *place);
    *place = (struct window){start_ns, end_ns};
}

/* A long wait ends, and so arrives, after the window that it overlaps has been settled. */
static bool is_wanted(const struct history *history, const struct event *event) {
    if (event->start_ns <= history->written_until_ns && history->written_until_ns)
        return true;
    ARRAY_EACH (window, history->wanted)
        if (window->end_ns >= event->start_ns)
            return window->start_ns <= event->end_ns;
    return false;
}

static void settle_trace(struct history *history, struct scribe *scribe, const struct entry *entry) {
    uint64_t chunks = scribe->chunks;
    if (is_wanted(history, &(struct event){.start_ns = entry->time_ns, .end_ns = entry->time_ns}))
        scribe_write(scribe, entry, NULL);
    else
        history->traces_left_out++;
    if (scribe->chunks != chunks)
        scribe_turn_page(scribe);
}

static void settle_batch(struct history *history, struct roster *roster, struct scribe *scribe,
                         const struct batch *batch) {
    /* Threads first, since a thread's lanes are read one after another and its name is in only one. */
    ARRAY_EACH (item, batch->items) {
        enum entry_type type = item->entry.type;
        if (type == ENTRY_THREAD || type == ENTRY_THREAD_END || type == ENTRY_IMAGE_END)
            roster_update(roster, scribe, item);
    }
    ARRAY_EACH (item, batch->items)
        if (item->entry.type == ENTRY_TRACE && !item->written)
            settle_trace(history, scribe, &item->entry);
    uint64_t introduced = 0;
    uint64_t chunks = 0;
    ARRAY_EACH (item, batch->items) {
        const struct event *event = &item->entry.event;
        if (item->entry.type == ENTRY_STALL_THREAD || (item->entry.type == ENTRY_EVENT && is_wanted(history, event))) {
            /* Seconds of events may be settled at once, which could be more than the whole file may hold. */
            if (item->entry.type == ENTRY_EVENT && scribe->chunks != chunks && scribe_turn_page(scribe))
                introduced = 0;
            chunks = scribe->chunks;
            if (introduced != thread_key(event->image, event->thread))
                roster_introduce(roster, scribe, event->image, event->thread);
            introduced = thread_key(event->image, event->thread);
            scribe_write(scribe, &item->entry, item->stack);
        } else if (item->entry.type == ENTRY_STALL) {
            scribe_write(scribe, &item->entry, NULL);
        }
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

void history_settle(struct history *history, struct roster *roster, struct scribe *scribe, int64_t time_ns,
                    size_t most_bytes) {
    int64_t settled_ns = history->settled_ns;
    uint64_t left_out = history->traces_left_out;
    while (history->batches.first &&
           (history->batches.first->time_ns <= time_ns || history->batches.bytes > most_bytes)) {
        struct batch *batch = batch_list_pop(&history->batches);
        settle_batch(history, roster, scribe, batch);
        settled_ns = max_ns(settled_ns, batch->time_ns);
        batch_free(batch);
    }
    if (history->traces_left_out != left_out)
        scribe_write(scribe,
                     &(struct entry){ENTRY_TRACES_LEFT_OUT, settled_ns, .traces_left_out = history->traces_left_out},
                     NULL);
    if (settled_ns > history->settled_ns) {
        close_windows(history, scribe, settled_ns);
        scribe_write(scribe, &(struct entry){ENTRY_SETTLED, settled_ns, .kept_from_ns = 0}, NULL);
    }
}

void history_free(struct history *history) {
    batch_list_free(&history->batches);
    ARRAY_FREE(history->wanted);
}
