#include "record/keep/keeper.h"

#include "analysis/judge/stored_totals.h"
#include "base/memory.h"
#include "base/units.h"
#include "record/keep/answers.h"
#include "record/process/cost.h"

static const int64_t LAST_SECONDS_NS = 3 * SECOND;
static const int64_t FLUSH_EVERY_NS = 500 * MILLISECOND;
static const int64_t BASELINE_EVERY_NS = 2 * SECOND;
static const int64_t MARGIN_NS = 3 * MILLISECOND;
/* A process that has not presented for this long is in a hitch, whatever the verdict will be. */
static const int64_t SILENT_NS = 500 * MILLISECOND;
static const int64_t LONGEST_KEPT_HANG_NS = 30 * SECOND;
static const int64_t COST_EVERY_NS = 10 * SECOND;

enum { HISTORY_BYTES = 8 << 20, LAST_EVENTS = 60000 };
enum { FIRST_BASELINE_FRAMES = 32, FRAMES_BEFORE_HITCH = 2, MAX_NOTES = 64, MAX_FACTS = 128 };

struct kept_stream {
    struct keeper *keeper;
    struct entry opening, closing;
    struct judge *judge; /* null once it has ended */
    struct totals totals;
    uint64_t first_number, last_number, judged_number;
    int64_t last_ns, judged_ns, sampled_ns;
    bool moving;
    int64_t moving_since_ns; /* its last present, or the end of its idling */
    double refresh_hz;       /* as the program gave it */
    uint32_t baseline_frames;
    uint32_t numbered_in;           /* 1 + the segment that has a present of it */
    ARRAY(uint64_t) segment_firsts; /* the first present of each segment, until it has its verdict */
    uint64_t numbered_chunk;
    span_array suspects; /* the intervals that look late, and have no verdict yet */
};

static void write_entry(void *keeper, const struct entry *entry) {
    scribe_write(&((struct keeper *)keeper)->scribe, entry, NULL);
}

static void write_totals(const struct kept_stream *stream, const struct totals *totals) {
    totals_to_entries(totals, stream->opening.stream.id, stream->judged_number, stream->keeper->now_ns, write_entry,
                      stream->keeper);
}

/* A program that is always late, and floods its rings too, must not fill the disk. */
static bool can_afford_detail(const struct keeper *keeper) {
    return range_is_all(keeper->keep) || !allowance_is_overdrawn(keeper->history.events, EVENT_QUOTA, keeper->now_ns);
}

static void write_losses(struct keeper *keeper, enum loss first, enum loss last) {
    for (uint32_t loss = first; loss <= last; loss++)
        if (keeper->losses[loss])
            write_entry(keeper, &(struct entry){ENTRY_LOSS, keeper->now_ns, .loss = {loss, keeper->losses[loss]}});
}

static void write_own_figures(struct keeper *keeper) {
    keeper->losses[LOSS_BRIEF_ZONES] = keeper->history.zones_left_out;
    write_losses(keeper, LOSS_DETAIL, LOSS_BRIEF_ZONES);
    measure_own_cost(&keeper->cost);
    keeper->cost.file_bytes = file_writer_total_bytes(keeper->scribe.file);
    write_entry(keeper, &(struct entry){ENTRY_COST, keeper->now_ns, .cost = keeper->cost});
    keeper->cost_written_ns = keeper->now_ns;
}

static void on_verdict(void *context, const struct frame *frame) {
    struct kept_stream *stream = context;
    struct keeper *keeper = stream->keeper;
    int64_t end_ns = frame->present.time_ns;
    totals_add(&stream->totals, frame);
    stream->judged_number = stream->first_number + frame->number;
    stream->judged_ns = end_ns;
    if (stream->suspects.count && stream->suspects.items[0].end_ns <= end_ns)
        ARRAY_REMOVE(stream->suspects, 0, 1);
    profiler_add_frame(&keeper->profiler, stream->opening.stream.image, frame);
    /* A reader that starts at that segment has every frame after this one. */
    if (stream->segment_firsts.count && stream->segment_firsts.items[0] <= stream->judged_number) {
        ARRAY_REMOVE(stream->segment_firsts, 0, 1);
        write_totals(stream, &stream->totals);
    }

    if (range_holds(keeper->keep, stream->judged_number - 1))
        history_want(&keeper->history, frame->start_ns - MARGIN_NS, end_ns + MARGIN_NS);
    if (!can_afford_detail(keeper)) {
        keeper->losses[LOSS_DETAIL] += frame_is_hitch(frame);
    } else if (frame_is_hitch(frame)) {
        int64_t before_ns = min_ns(frame->expected_ns, 100 * MILLISECOND) * FRAMES_BEFORE_HITCH * 11 / 10;
        history_want(&keeper->history, frame->start_ns - before_ns - MARGIN_NS, end_ns + MARGIN_NS);
        keeper->urgent_until_ns = max_ns(keeper->urgent_until_ns, end_ns + MARGIN_NS);
    } else if (frame->class == FRAME_ON_TIME &&
               (stream->baseline_frames < FIRST_BASELINE_FRAMES || end_ns - stream->sampled_ns >= BASELINE_EVERY_NS)) {
        stream->baseline_frames++;
        stream->sampled_ns = end_ns;
        history_want(&keeper->history, frame->start_ns - MARGIN_NS / 8, end_ns + MARGIN_NS / 8);
    }
}

static void introduce_stream(struct keeper *keeper, const struct kept_stream *stream) {
    roster_introduce(&keeper->roster, &keeper->scribe, stream->opening.stream.image, 0);
    write_entry(keeper, &stream->opening);
    if (stream->refresh_hz != 0)
        write_entry(keeper, &(struct entry){ENTRY_REFRESH, keeper->now_ns,
                                            .refresh = {stream->opening.stream.id, stream->refresh_hz}});
}

static void open_stream(struct keeper *keeper, const struct entry *entry) {
    struct kept_stream *stream = allocate(sizeof *stream);
    *stream = (struct kept_stream){keeper, *entry, .judge = judge_new(on_verdict, stream), .judged_ns = entry->time_ns};
    judge_set_refresh(stream->judge, keeper->run.run.refresh_hz);
    judge_set_source(stream->judge, entry->stream.source);
    map_put_pointer(&keeper->streams, entry->stream.id, stream);
    ARRAY_PUSH(keeper->live_streams, stream);
    introduce_stream(keeper, stream);
}

static void end_stream(struct keeper *keeper, const struct entry *entry) {
    for (size_t index = 0; index < keeper->live_streams.count; index++) {
        struct kept_stream *stream = keeper->live_streams.items[index];
        if (stream->opening.stream.id != entry->stream.id)
            continue;
        judge_finish(stream->judge);
        judge_free(stream->judge);
        stream->judge = NULL;
        stream->closing = *entry;
        ARRAY_REMOVE(keeper->live_streams, index, 1);
        ARRAY_PUSH(keeper->ended_streams, stream);
        /* These may outlast the segments that have its presents, or the chunk that has the last ones. */
        scribe_flush(&keeper->scribe);
        write_totals(stream, &stream->totals);
        write_entry(keeper, entry);
        return;
    }
}

static void add_present(struct keeper *keeper, struct entry entry) {
    struct kept_stream *stream = map_get_pointer(&keeper->streams, entry.present.stream);
    struct present *present = &entry.present.present;
    uint64_t number = entry.present.number;
    if (number == 1)
        stream->totals.dropped_frames += present->dropped; /* no frame ends at it, so no verdict counts these */
    if (!stream->last_number)
        stream->first_number = stream->judged_number = number;
    else
        present->lost =
            number - stream->last_number - 1 < UINT32_MAX ? (uint32_t)(number - stream->last_number - 1) : UINT32_MAX;
    if (stream->numbered_in != keeper->scribe.segment + 1) {
        stream->numbered_in = keeper->scribe.segment + 1;
        if (stream->last_number)
            ARRAY_PUSH(stream->segment_firsts, number);
    }
    /* Each chunk numbers its first present, so that a reader can tell how many a damaged chunk held. */
    if (!present->lost && stream->numbered_chunk == keeper->scribe.chunks + 1)
        entry.present.number = 0;
    stream->numbered_chunk = keeper->scribe.chunks + 1;
    write_entry(keeper, &entry);

    if (stream->last_number && present->time_ns - stream->last_ns > judge_expected_ns(stream->judge) / 5 * 7)
        spans_add(&stream->suspects, stream->last_ns, present->time_ns);
    stream->last_number = number;
    stream->last_ns = present->time_ns;
    stream->moving = present->moving;
    stream->moving_since_ns = present->time_ns;
    judge_add(stream->judge, present);
}

static void add_note(struct keeper *keeper, const struct entry *entry) {
    ARRAY_EACH (note, keeper->notes)
        if (note->note.kind == entry->note.kind && note->note.text == entry->note.text)
            return;
    if (keeper->notes.count < MAX_NOTES) {
        ARRAY_PUSH(keeper->notes, *entry);
        write_entry(keeper, entry);
    }
}

static void add_fact(struct keeper *keeper, const struct entry *entry) {
    size_t place = 0;
    while (place < keeper->facts.count && keeper->facts.items[place].fact.key != entry->fact.key)
        place++;
    if (place < keeper->facts.count && keeper->facts.items[place].fact.value == entry->fact.value)
        return;
    if (place < keeper->facts.count)
        keeper->facts.items[place] = *entry;
    else if (place < MAX_FACTS)
        ARRAY_PUSH(keeper->facts, *entry);
    write_entry(keeper, entry);
}

static void set_refresh(struct keeper *keeper, const struct entry *entry) {
    struct kept_stream *stream = map_get_pointer(&keeper->streams, entry->refresh.stream);
    stream->refresh_hz = entry->refresh.hz;
    if (keeper->run.run.refresh_hz == 0)
        judge_set_refresh(stream->judge, stream->refresh_hz);
    write_entry(keeper, entry);
}

static int by_frames(const void *a, const void *b) {
    const struct kept_stream *first = *(struct kept_stream *const *)a;
    const struct kept_stream *second = *(struct kept_stream *const *)b;
    return first->totals.frames != second->totals.frames ? COMPARE(second->totals.frames, first->totals.frames)
                                                         : COMPARE(second->opening.stream.id, first->opening.stream.id);
}

/* Thousands of windows may have come and gone, and must not fill every segment. So the longest streams go first, the
 * shorter ones lose their distributions, and the shortest may be left out. */
static void repeat_ended_streams(struct keeper *keeper) {
    uint64_t start = scribe_bytes(&keeper->scribe);
    uint64_t room = 2 * (uint64_t)file_writer_chunk_size(keeper->scribe.file);
    ARRAY_SORT(keeper->ended_streams, by_frames);
    ARRAY_EACH (stream, keeper->ended_streams) {
        uint64_t used = scribe_bytes(&keeper->scribe) - start;
        if (used > room)
            break;
        struct totals totals = (*stream)->totals;
        if (used > room / 4)
            memset(totals.distributions, 0, sizeof totals.distributions);
        introduce_stream(keeper, *stream);
        write_totals(*stream, &totals);
        write_entry(keeper, &(*stream)->closing);
    }
}

/* Each segment says all that a reader needs if those before it are dropped. */
static void open_segment(void *context) {
    struct keeper *keeper = context;
    keeper->run.run.segment = keeper->scribe.segment;
    write_entry(keeper, &keeper->run);
    ARRAY_EACH (note, keeper->notes)
        write_entry(keeper, note);
    ARRAY_EACH (fact, keeper->facts)
        write_entry(keeper, fact);
    if (pause_totals_generations(&keeper->pauses))
        pause_totals_to_entry(&keeper->pauses, keeper->now_ns, write_entry, keeper);
    write_losses(keeper, 0, LOSSES - 1);
    statistics_to_entries(keeper->statistics, keeper->now_ns, write_entry, keeper);
    ARRAY_EACH (stream, keeper->live_streams) {
        introduce_stream(keeper, *stream);
        write_totals(*stream, &(*stream)->totals);
    }
    repeat_ended_streams(keeper);
    slices_repeat(&keeper->profiler.slices);
    call_log_repeat(&keeper->calls, &keeper->scribe, keeper->run.time_ns, keeper->now_ns);
}

void keeper_start(struct keeper *keeper, struct file_writer *file, struct analysis *analysis, const struct entry *run,
                  struct frame_range keep) {
    keeper->scribe.open_segment = open_segment;
    keeper->scribe.context = keeper;
    scribe_start(&keeper->scribe, file, analysis);
    keeper->run = *run;
    keeper->statistics = &analysis_so_far(analysis)->statistics;
    keeper->keep = keep;
    keeper->history.keeps_floods = keep.last != 0;
    keeper->now_ns = keeper->flushed_ns = keeper->cost_written_ns = keeper->history.settled_ns = run->time_ns;
    profiler_start(&keeper->profiler, &keeper->scribe, run, range_is_all(keep));
    open_segment(keeper);
    scribe_flush(&keeper->scribe);
}

static void add_lines(struct keeper *keeper, struct series *series) {
    EACH_HELD_LINE (line, series) {
        line->written = range_is_all(keeper->keep) || allowance_take(&keeper->prompt_lines, PROMPT_LINE_QUOTA,
                                                                     units_of_line(line->word_count), keeper->now_ns);
        if (!line->written)
            return;
        scribe_write_line(&keeper->scribe, series, line);
        series->count--;
    }
}

/* Takes what cannot wait. The rest stays in the batch. */
static void take_at_once(struct keeper *keeper, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_PRESENT) {
        add_present(keeper, *entry);
    } else if (entry->type == ENTRY_STREAM) {
        open_stream(keeper, entry);
    } else if (entry->type == ENTRY_STREAM_END) {
        end_stream(keeper, entry);
    } else if (entry->type == ENTRY_IMAGE) {
        roster_update(&keeper->roster, &keeper->scribe, item);
    } else if (entry->type == ENTRY_NOTE) {
        add_note(keeper, entry);
    } else if (entry->type == ENTRY_FACT) {
        add_fact(keeper, entry);
    } else if (entry->type == ENTRY_REFRESH) {
        set_refresh(keeper, entry);
    } else if (entry->type == ENTRY_PAUSE) {
        pause_totals_add(&keeper->pauses, &entry->event, keeper->run.run.long_pause_ns);
        roster_introduce(&keeper->roster, &keeper->scribe, entry->event.image, 0);
        write_entry(keeper, entry);
    } else if (is_about_statistics(entry->type)) {
        write_entry(keeper, entry);
    } else if (entry->type == ENTRY_PROFILE) {
        roster_introduce(&keeper->roster, &keeper->scribe, entry->profile.image, 0);
        write_entry(keeper, entry);
    } else if (entry->type == ENTRY_LOSS) {
        keeper->losses[entry->loss.kind] = entry->loss.count;
        write_entry(keeper, entry);
    }
}

static void take_request(struct keeper *keeper, const struct request *request) {
    struct kept_stream *stream = map_get_pointer(&keeper->streams, request->stream);
    if (request->kind == REQUEST_TOTALS) {
        answer_question(request, stream ? &stream->totals : NULL, stream ? stream->judge : NULL);
    } else if (request->kind == REQUEST_REST || request->kind == REQUEST_MOVE) {
        stream->moving = request->kind == REQUEST_MOVE;
        stream->moving_since_ns = request->time_ns;
    }
}

static void take_in_order(struct keeper *keeper, const struct batch *batch) {
    size_t taken = 0;
    ARRAY_EACH (request, batch->requests) {
        while (taken < request->after_items)
            take_at_once(keeper, &batch->items.items[taken++]);
        take_request(keeper, request);
    }
    while (taken < batch->items.count)
        take_at_once(keeper, &batch->items.items[taken++]);
    ARRAY_EACH (series, batch->lines)
        add_lines(keeper, series);
}

static bool is_latest_of_its_image(const struct keeper *keeper, const struct kept_stream *stream) {
    ARRAY_EACH (other, keeper->live_streams)
        if ((*other)->opening.stream.image == stream->opening.stream.image && (*other)->last_ns > stream->last_ns)
            return false;
    return true;
}

/* Under a flood of events, they may have to go before the verdicts come. */
static void keep_suspects(struct keeper *keeper, struct kept_stream *stream) {
    if (keeper->history.batches.bytes <= HISTORY_BYTES / 2 || !can_afford_detail(keeper))
        return;
    ARRAY_EACH (suspect, stream->suspects)
        history_want(&keeper->history, suspect->start_ns - MARGIN_NS, suspect->end_ns + MARGIN_NS);
    stream->suspects.count = 0;
}

/* Returns the time up to which every frame has its verdict, or is kept anyway. */
static int64_t follow_streams(struct keeper *keeper) {
    int64_t decided_ns = keeper->now_ns;
    ARRAY_EACH (each, keeper->live_streams) {
        struct kept_stream *stream = *each;
        judge_advance(stream->judge, keeper->now_ns - 10 * MILLISECOND);
        keep_suspects(keeper, stream);
        int64_t silent_ns = keeper->now_ns - stream->moving_since_ns;
        if (silent_ns >= SILENT_NS && silent_ns < LONGEST_KEPT_HANG_NS && stream->moving &&
            is_latest_of_its_image(keeper, stream)) {
            if (can_afford_detail(keeper))
                history_want(&keeper->history, stream->judged_ns - 100 * MILLISECOND, keeper->now_ns);
            keeper->urgent_until_ns = keeper->now_ns;
        } else if (stream->judged_number != stream->last_number || silent_ns < LAST_SECONDS_NS) {
            decided_ns = min_ns(decided_ns, stream->judged_ns);
        }
    }
    return decided_ns;
}

/* The profile waits for verdicts even where the events do not, but not through a long hang. */
static void settle_profile(struct keeper *keeper) {
    int64_t judged_ns = keeper->now_ns;
    ARRAY_EACH (each, keeper->live_streams) {
        const struct kept_stream *stream = *each;
        if (stream->judged_number != stream->last_number || keeper->now_ns - stream->last_ns < LAST_SECONDS_NS)
            judged_ns = min_ns(judged_ns, stream->judged_ns);
        else if (stream->moving && keeper->now_ns - stream->moving_since_ns >= SILENT_NS &&
                 is_latest_of_its_image(keeper, stream))
            profiler_add_hang(&keeper->profiler, stream->moving_since_ns, keeper->now_ns);
    }
    profiler_settle(&keeper->profiler, judged_ns);
}

static void write_calls(struct keeper *keeper, bool last) {
    call_log_write(&keeper->calls, &keeper->scribe, keeper->now_ns, last);
    if (keeper->calls.has_left_out)
        add_note(keeper, &(struct entry){ENTRY_NOTE, keeper->now_ns, .note = {NOTE_CALLS_LOST, ""}});
}

void keeper_add(struct keeper *keeper, struct batch *batch) {
    struct history *history = &keeper->history;
    keeper->now_ns = max_ns(keeper->now_ns, batch->time_ns);
    bool keep_all = range_is_all(keeper->keep);
    bool has_stall = batch->urgent;
    keeper->cost = batch->cost;
    call_count_array calls = batch->calls; /* which need not wait with the batch */
    batch->calls = (call_count_array){0};
    batch_list_push(&history->batches, batch);
    take_in_order(keeper, batch);
    profiler_add_batch(&keeper->profiler, batch);
    own_profiles_add(&keeper->own_profiles, &keeper->scribe, batch);
    call_log_add(&keeper->calls, &keeper->profiler.payroll, &calls);
    ARRAY_FREE(calls);
    write_calls(keeper, false);

    int64_t decided_ns = follow_streams(keeper);
    settle_profile(keeper);
    if (has_stall || keep_all) {
        if (can_afford_detail(keeper))
            history_want(history, keep_all ? 0 : decided_ns - 100 * MILLISECOND, keeper->now_ns);
        decided_ns = keeper->urgent_until_ns = keeper->now_ns;
    }
    bool is_time = has_stall || keeper->now_ns - keeper->flushed_ns >= FLUSH_EVERY_NS;
    /* A verdict may yet ask for the frames just before its own. */
    int64_t until_ns = decided_ns == keeper->now_ns ? decided_ns : decided_ns - 100 * MILLISECOND;
    if (keeper->urgent_until_ns <= history->settled_ns)
        until_ns = min_ns(until_ns, keeper->now_ns - LAST_SECONDS_NS);
    history_settle(history, &keeper->roster, &keeper->scribe, is_time || keep_all ? until_ns : 0, HISTORY_BYTES);
    if (keeper->now_ns - keeper->cost_written_ns >= COST_EVERY_NS)
        write_own_figures(keeper);
    if (is_time) {
        scribe_flush(&keeper->scribe);
        keeper->flushed_ns = keeper->now_ns;
    }
    scribe_turn_page(&keeper->scribe);
}

void keeper_finish(struct keeper *keeper, const struct end_entry *end) {
    int64_t from_ns = max_ns(keeper->now_ns - LAST_SECONDS_NS, history_last_stretch(&keeper->history, LAST_EVENTS));
    history_want(&keeper->history, from_ns, keeper->now_ns);
    history_settle(&keeper->history, &keeper->roster, &keeper->scribe, TIME_MAX, 0);
    profiler_finish(&keeper->profiler);
    write_calls(keeper, true);
    scribe_flush(&keeper->scribe);
    write_own_figures(keeper);
    if (end)
        write_entry(keeper, &(struct entry){ENTRY_END, keeper->now_ns, .end = *end});
    scribe_flush(&keeper->scribe);
}

void keeper_free(struct keeper *keeper) {
    MAP_EACH (entry, keeper->streams) {
        struct kept_stream *stream = map_entry_pointer(entry);
        if (stream->judge)
            judge_free(stream->judge);
        totals_free(&stream->totals);
        ARRAY_FREE(stream->segment_firsts);
        ARRAY_FREE(stream->suspects);
        free(stream);
    }
    map_free(&keeper->streams);
    ARRAY_FREE(keeper->live_streams);
    ARRAY_FREE(keeper->ended_streams);
    ARRAY_FREE(keeper->notes);
    ARRAY_FREE(keeper->facts);
    profiler_free(&keeper->profiler);
    call_log_free(&keeper->calls);
    own_profiles_free(&keeper->own_profiles);
    history_free(&keeper->history);
    roster_free(&keeper->roster);
    scribe_free(&keeper->scribe);
}
