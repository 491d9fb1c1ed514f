/* Goal: keep the events that explain hitches, and drop the rest, though a frame's verdict comes after its events.
 *
 * Method: tail-based sampling behind a watermark. Batches of events wait in memory (pending_events.c). Presents are
 * judged at once, and each verdict may ask for a window of time (kept_streams.c). The watermark trails the verdicts; as
 * it passes a batch, the events that overlap a window are written, and the others are dropped.
 *
 *     frames   | ok | ok | ok | ok |  late   | ok | ok | ok | ok | no verdict yet
 *     windows  [----]    [-------------------]                 ^ watermark
 *              baseline   a hitch, with the frames before it
 *
 * Token buckets bound how fast detail is written (detail_rates.h). */
#include "recorder/retain/retention.h"

#include "analysis/cause/look_back.h"
#include "analysis/frames/stored_totals.h"
#include "base/units.h"
#include "recorder/retain/kept_streams.h"
#include "recorder/retain/own_cost.h"
#include "recorder/retain/state.h"

static const int64_t FLUSH_EVERY_NS = 400 * MILLISECOND;
static const int64_t COST_EVERY_NS = 10 * SECOND;

enum { LAST_EVENTS = 60000 };
enum { MAX_NOTES = 64, MAX_FACTS = 128 + 16 /* the program's, and the machine's */ };

static void write_losses(struct retention *retention, enum loss first, enum loss last) {
    for (uint32_t loss = first; loss <= last; loss++)
        if (retention->losses[loss])
            write_entry(retention,
                        &(struct entry){ENTRY_LOSS, retention->now_ns, .loss = {loss, retention->losses[loss]}});
}

static void write_own_figures(struct retention *retention) {
    retention->losses[LOSS_BRIEF_ZONES] = retention->pending.zones_left_out;
    write_losses(retention, LOSS_DETAIL, LOSS_BRIEF_ZONES);
    measure_own_cost(&retention->cost);
    retention->cost.file_bytes = file_writer_total_bytes(retention->chunk_writer.file);
    write_entry(retention, &(struct entry){ENTRY_COST, retention->now_ns, .cost = retention->cost});
    retention->cost_written_ns = retention->now_ns;
}

static void add_note(struct retention *retention, const struct entry *entry) {
    ARRAY_EACH (note, retention->notes)
        if (note->note.kind == entry->note.kind && note->note.text == entry->note.text)
            return;
    if (retention->notes.count < MAX_NOTES) {
        ARRAY_PUSH(retention->notes, *entry);
        write_entry(retention, entry);
    }
}

static bool is_same_fact(const struct fact_entry *a, const struct fact_entry *b) {
    return a->key == b->key && a->is_of_machine == b->is_of_machine;
}

static void add_fact(struct retention *retention, const struct entry *entry) {
    size_t place = 0;
    while (place < retention->facts.count && !is_same_fact(&retention->facts.items[place].fact, &entry->fact))
        place++;
    if (place < retention->facts.count && retention->facts.items[place].fact.value == entry->fact.value)
        return;
    if (place < retention->facts.count)
        retention->facts.items[place] = *entry;
    else if (place < MAX_FACTS)
        ARRAY_PUSH(retention->facts, *entry);
    write_entry(retention, entry);
}

/* A program may mark every frame, so a mark's detail is rationed as a hitch's is. */
static void add_mark(struct retention *retention, const struct entry *entry) {
    if (can_afford_detail(retention))
        pending_events_want(&retention->pending, entry->time_ns - MARK_WINDOW_NS, entry->time_ns + MARGIN_NS);
    retention->urgent_until_ns = max_ns(retention->urgent_until_ns, entry->time_ns + MARGIN_NS);
    write_entry(retention, entry);
}

/* Each segment says all that a reader needs if those before it are dropped. */
static void open_segment(void *context) {
    struct retention *retention = context;
    retention->run.run.segment = retention->chunk_writer.segment;
    write_entry(retention, &retention->run);
    ARRAY_EACH (note, retention->notes)
        write_entry(retention, note);
    ARRAY_EACH (fact, retention->facts)
        write_entry(retention, fact);
    if (pause_totals_generations(&retention->pauses))
        pause_totals_to_entry(&retention->pauses, retention->now_ns, write_entry, retention);
    write_losses(retention, 0, LOSSES - 1);
    statistics_to_entries(retention->statistics, retention->now_ns, write_entry, retention);
    kept_streams_repeat(retention);
    slices_repeat(&retention->profiler.slices);
    call_log_repeat(&retention->calls, &retention->chunk_writer, retention->run.time_ns, retention->now_ns);
}

void retention_start(struct retention *retention, struct file_writer *file, struct analysis *analysis,
                     const struct entry *run, struct frame_range keep) {
    retention->chunk_writer.open_segment = open_segment;
    retention->chunk_writer.context = retention;
    chunk_writer_start(&retention->chunk_writer, file, analysis);
    retention->run = *run;
    retention->statistics = &analysis_so_far(analysis)->statistics;
    retention->keep = keep;
    retention->pending.keeps_floods = keep.last != 0;
    retention->now_ns = retention->flushed_ns = retention->cost_written_ns = retention->pending.watermark_ns =
        run->time_ns;
    profiler_start(&retention->profiler, &retention->chunk_writer, run, range_is_all(keep));
    open_segment(retention);
    chunk_writer_flush(&retention->chunk_writer);
}

static void add_lines(struct retention *retention, struct series *series) {
    EACH_HELD_LINE (line, series) {
        line->written =
            range_is_all(retention->keep) || token_bucket_take(&retention->prompt_lines, PROMPT_LINE_TOKEN_RATE,
                                                               units_of_line(line->word_count), retention->now_ns);
        if (!line->written)
            return;
        chunk_writer_write_line(&retention->chunk_writer, series, line);
        series->count--;
    }
}

/* Takes what cannot wait. The rest stays in the batch. */
static void take_at_once(struct retention *retention, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_PRESENT) {
        kept_streams_add_present(retention, *entry);
    } else if (entry->type == ENTRY_GPU_FRAME) {
        kept_streams_add_gpu_frame(retention, entry);
    } else if (entry->type == ENTRY_STREAM) {
        kept_streams_open(retention, entry);
    } else if (entry->type == ENTRY_STREAM_END) {
        kept_streams_end(retention, entry);
    } else if (entry->type == ENTRY_PROCESS) {
        thread_registry_update(&retention->registry, &retention->chunk_writer, item);
    } else if (entry->type == ENTRY_NOTE) {
        add_note(retention, entry);
    } else if (entry->type == ENTRY_FACT) {
        add_fact(retention, entry);
    } else if (entry->type == ENTRY_MARK) {
        add_mark(retention, entry);
    } else if (entry->type == ENTRY_REFRESH) {
        kept_streams_set_refresh(retention, entry);
    } else if (entry->type == ENTRY_DISPLAY) {
        kept_streams_set_display(retention, entry);
    } else if (entry->type == ENTRY_PAUSE) {
        pause_totals_add(&retention->pauses, &entry->event, retention->run.run.long_pause_ns);
        thread_registry_describe(&retention->registry, &retention->chunk_writer, entry->event.process, 0);
        write_entry(retention, entry);
    } else if (is_about_statistics(entry->type) || entry->type == ENTRY_MACHINE || entry->type == ENTRY_GPU_USAGE ||
               entry->type == ENTRY_PICTURE || entry->type == ENTRY_XRUN || entry->type == ENTRY_SOUND) {
        write_entry(retention, entry);
    } else if (entry->type == ENTRY_PROFILE) {
        thread_registry_describe(&retention->registry, &retention->chunk_writer, entry->profile.process, 0);
        write_entry(retention, entry);
    } else if (entry->type == ENTRY_LOSS) {
        retention->losses[entry->loss.kind] = entry->loss.count;
        write_entry(retention, entry);
    }
}

static void take_in_order(struct retention *retention, const struct batch *batch) {
    size_t taken = 0;
    ARRAY_EACH (request, batch->requests) {
        while (taken < request->after_items)
            take_at_once(retention, &batch->items.items[taken++]);
        kept_streams_take_request(retention, request);
    }
    while (taken < batch->items.count)
        take_at_once(retention, &batch->items.items[taken++]);
    ARRAY_EACH (series, batch->lines)
        add_lines(retention, series);
}

static void write_calls(struct retention *retention, bool last) {
    call_log_write(&retention->calls, &retention->chunk_writer, retention->now_ns, last);
    if (retention->calls.has_left_out)
        add_note(retention, &(struct entry){ENTRY_NOTE, retention->now_ns, .note = {NOTE_CALLS_LOST, ""}});
}

void retention_add(struct retention *retention, struct batch *batch) {
    struct pending_events *pending = &retention->pending;
    retention->now_ns = max_ns(retention->now_ns, batch->time_ns);
    bool keep_all = range_is_all(retention->keep);
    bool has_stall = batch->urgent;
    retention->cost = batch->cost;
    call_count_array calls = batch->calls; /* which need not wait with the batch */
    batch->calls = (call_count_array){0};
    batch_list_push(&pending->batches, batch);
    take_in_order(retention, batch);
    profiler_add_batch(&retention->profiler, batch);
    own_profiles_add(&retention->own_profiles, &retention->chunk_writer, batch);
    call_log_add(&retention->calls, &retention->profiler.accounting, &calls);
    ARRAY_FREE(calls);
    write_calls(retention, false);

    int64_t decided_ns = kept_streams_follow(retention);
    kept_streams_settle_profile(retention);
    if (has_stall || keep_all) {
        if (can_afford_detail(retention))
            pending_events_want(pending, keep_all ? 0 : decided_ns - 100 * MILLISECOND, retention->now_ns);
        decided_ns = retention->urgent_until_ns = retention->now_ns;
    }
    bool is_time = has_stall || retention->now_ns - retention->flushed_ns >= FLUSH_EVERY_NS;
    /* A verdict may yet ask for the frames just before its own. */
    int64_t until_ns = decided_ns == retention->now_ns ? decided_ns : decided_ns - LONGEST_LOOK_BACK_NS;
    if (retention->urgent_until_ns <= pending->watermark_ns)
        until_ns = min_ns(until_ns, retention->now_ns - LAST_SECONDS_NS);
    pending_events_flush(pending, &retention->registry, &retention->chunk_writer, is_time || keep_all ? until_ns : 0,
                         PENDING_EVENTS_BYTES);
    if (retention->now_ns - retention->cost_written_ns >= COST_EVERY_NS)
        write_own_figures(retention);
    if (is_time) {
        chunk_writer_flush(&retention->chunk_writer);
        retention->flushed_ns = retention->now_ns;
    }
    chunk_writer_rotate_segment(&retention->chunk_writer);
}

void retention_finish(struct retention *retention, const struct end_entry *end) {
    int64_t from_ns =
        max_ns(retention->now_ns - LAST_SECONDS_NS, pending_events_recent_since(&retention->pending, LAST_EVENTS));
    pending_events_want(&retention->pending, from_ns, retention->now_ns);
    pending_events_flush(&retention->pending, &retention->registry, &retention->chunk_writer, TIME_MAX, 0);
    profiler_finish(&retention->profiler);
    write_calls(retention, true);
    chunk_writer_flush(&retention->chunk_writer);
    write_own_figures(retention);
    if (end)
        write_entry(retention, &(struct entry){ENTRY_END, retention->now_ns, .end = *end});
    chunk_writer_flush(&retention->chunk_writer);
}

void retention_free(struct retention *retention) {
    kept_streams_free(retention);
    ARRAY_FREE(retention->notes);
    ARRAY_FREE(retention->facts);
    profiler_free(&retention->profiler);
    call_log_free(&retention->calls);
    own_profiles_free(&retention->own_profiles);
    pending_events_free(&retention->pending);
    thread_registry_free(&retention->registry);
    chunk_writer_free(&retention->chunk_writer);
}
