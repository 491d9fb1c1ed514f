#include "analysis/streams.h"

#include "analysis/findings/display.h"
#include "analysis/frames/stored_totals.h"
#include "analysis/stalls.h"
#include "base/memory.h"
#include "base/units.h"

enum { MAX_STREAMS = 4096 };

static double given_refresh(const struct analysis *analysis) {
    double stored_hz = analysis->report.run.refresh_hz;
    if (analysis->options.refresh_hz > 0)
        return analysis->options.refresh_hz;
    return stored_hz >= REFRESH_LEAST_HZ && stored_hz <= REFRESH_MOST_HZ ? stored_hz : 0;
}

/* A process's names may be forgotten by the end of the run, so they are looked up as it goes. */
static void name_presenter(struct stream *stream, const struct present *present) {
    const struct timelines *timelines = &stream->analysis->timelines;
    uint64_t thread = thread_key(stream->process, present->thread);
    stream->presenter_key = thread;
    if (timelines_thread(timelines, thread))
        stream->presenter =
            (struct digest_thread){timelines_find(timelines, stream->process)->name,
                                   timelines_thread_group(timelines, thread, present->time_ns, stream->process)};
}

static void add_to_pace(struct stream *stream, const struct frame *frame) {
    if (!stream->sampled && !frame->present.cycle.period_ns &&
        is_in_range(stream->analysis, frame->start_ns, frame->present.time_ns) && pace_add(&stream->pace, frame))
        name_presenter(stream, &frame->present);
}

static void pass_on_verdict(void *stream, const struct frame *frame) {
    stalls_take_verdict(stream, frame);
    add_to_pace(stream, frame);
    take_verdict(stream, frame);
}

struct stream *streams_get(struct analysis *analysis, uint32_t id) {
    struct stream *stream = map_get_pointer(&analysis->streams, id);
    if (stream || analysis->streams.count == MAX_STREAMS)
        return stream;
    stream = allocate(sizeof *stream);
    stream->analysis = analysis;
    stream->causes.marks = &analysis->report.marks;
    stream->report = allocate(sizeof *stream->report);
    *stream->report = (struct stream_report){.id = id, .name = "(unknown)", .source = JD_SOURCES};
    stream->judge = judge_new(pass_on_verdict, stream);
    judge_set_refresh(stream->judge, given_refresh(analysis));
    map_put_pointer(&analysis->streams, id, stream);
    ARRAY_PUSH(analysis->active, stream);
    ARRAY_PUSH(analysis->report.streams, stream->report);
    return stream;
}

/* A range has the rate of its last frame, and only the changes that lie between its frames. */
static struct rate rate_in_range(const struct stream *stream, const struct rate *whole) {
    struct rate rate = {stream->last_pacing, .given = whole->given};
    if (rate.pacing == PACING_FIXED && stream->last_period_ns)
        rate.refresh_hz = SECOND / (double)stream->last_period_ns;
    size_t listed = whole->change_count < JUDGE_MAX_CHANGES ? (size_t)whole->change_count : JUDGE_MAX_CHANGES;
    for (const struct rate_change *change = whole->changes; change < whole->changes + listed; change++)
        if (change->time_ns > stream->timed_from_ns && change->time_ns < stream->timed_until_ns)
            rate.changes[rate.change_count++] = *change;
    /* The times of the later ones are not kept, so they may be in range. Their places in the list stay zero. */
    if (whole->change_count > listed && whole->changes[listed - 1].time_ns < stream->timed_until_ns)
        rate.change_count += whole->change_count - listed;
    return rate;
}

void stream_update_rate(struct stream *stream) {
    const struct rate *rate = judge_rate(stream->judge);
    if (stream->sampled)
        stream->report->rate = (struct rate){.pacing = PACING_SAMPLED};
    else
        stream->report->rate = has_range(stream->analysis) ? rate_in_range(stream, rate) : *rate;
}

void stream_end(struct stream *stream, int64_t time_ns) {
    if (!stream->judge)
        return;
    judge_finish(stream->judge);
    stream_update_rate(stream);
    stream->report->ended = true;
    judge_free(stream->judge);
    stream->judge = NULL;
    window_list_remove(&stream->analysis->windows, &stream->window);
    stalls_end_stream(stream, time_ns);
}

/* For the drops that no interval holds: those before a stream's first present and after its last. */
static void add_drops(struct stream *stream, uint32_t count, int64_t time_ns) {
    if (is_in_range(stream->analysis, time_ns, time_ns)) {
        stream->report->totals.dropped_frames += count;
        stream->analysis->report.tally.totals.dropped_frames += count;
    }
}

void streams_add_present(struct analysis *analysis, const struct present_entry *entry) {
    struct stream *stream = analysis->last_presented;
    if (!stream || stream->report->id != entry->stream)
        stream = analysis->last_presented = streams_get(analysis, entry->stream);
    if (!stream || !stream->judge) {
        analysis->report.losses[LOSS_STREAMS]++;
        return;
    }
    struct present present = entry->present;
    if (jd_stream_kind_of(stream->report->source) == JD_STREAM_SOUND)
        timelines_note_sound_thread(&analysis->timelines, thread_key(stream->process, present.thread));
    uint64_t number = entry->number > stream->last_number && entry->number < (uint64_t)TIME_MAX
                          ? entry->number
                          : stream->last_number + 1;
    if (!stream->last_number) {
        note_start(analysis, present.time_ns);
        add_drops(stream, number == 1 ? present.dropped : 0, present.time_ns);
        stream->first_number = stream->report->first_number = number;
        stream->judged_until_ns = stream->first_present_ns = present.time_ns;
        secondary_window_resume(&stream->window, &stream->earlier);
    } else {
        present.lost = presents_between(stream->last_number, number);
    }
    if (present.own_number && stream->last_number) {
        struct frame_range *own = &stream->report->own_numbers;
        *own = (struct frame_range){own->first ? own->first : present.own_number, present.own_number};
    }
    present.hold = present.hold < 1 ? 1 : present.hold > PRESENT_MAX_HOLD ? PRESENT_MAX_HOLD : present.hold;
    if (secondary_window_take_present(&analysis->windows, &stream->window, number, &present)) {
        present.idle = true;
        stream->report->on_demand_frames += is_in_range(analysis, stream->last_present_ns, present.time_ns);
        stalls_withdraw_open(stream);
    }
    stream->last_number = number;
    stream->last_present_ns = present.time_ns;
    stalls_take_present(stream, &present);
    judge_add(stream->judge, &present);
}

/* The first present ends no frame, and earlier ones are in the stored totals. */
void streams_add_gpu_frame(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = streams_get(analysis, entry->gpu_frame.stream);
    if (!stream || !stream->last_number || entry->time_ns <= stream->first_present_ns)
        return;
    int64_t needed_ns = stream->pending.count ? stream->pending.items[0].hitch.start_ns : stream->judged_until_ns;
    if (!gpu_times_add(&stream->gpu_times, (struct gpu_time){entry->time_ns, entry->gpu_frame.busy_ns}, needed_ns) ||
        !is_in_range(analysis, entry->time_ns, entry->time_ns))
        return;
    distribution_add(&stream->report->totals.gpu, entry->gpu_frame.busy_ns);
    if (analysis->options.on_gpu_time)
        analysis->options.on_gpu_time(analysis->options.gpu_context, stream->report, entry->gpu_frame.busy_ns);
}

/* Only totals that end where the file's presents begin are news. */
void streams_add_totals(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = streams_get(analysis, entry->totals.stream);
    /* Totals cannot be cut at a time. */
    if (has_range(analysis))
        return;
    if (stream && entry->totals.through > stream->known_through && entry->totals.through < (uint64_t)TIME_MAX)
        stream->known_through = entry->totals.through;
    if (stream && (!stream->last_number || (stream->first_number > 1 && entry->totals.through <= stream->first_number)))
        totals_from_entry(&stream->earlier, entry);
}

void streams_add_start_or_end(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = streams_get(analysis, entry->stream.id);
    if (stream && entry->type == ENTRY_STREAM_END) {
        add_drops(stream, stream->judge ? entry->stream.dropped : 0, entry->time_ns);
        stream_end(stream, entry->time_ns);
    } else if (stream) {
        stream->sampled = entry->stream.sampled;
        stream->process = entry->stream.process;
        stream->report->name = entry->stream.name;
        stream->report->is_picked = entry->stream.is_picked;
        stream->report->source = entry->stream.source < JD_SOURCES ? entry->stream.source : JD_SOURCES;
        if (stream->judge) {
            judge_set_source(stream->judge, stream->report->source);
            judge_set_no_vsync(stream->judge, entry->stream.has_no_vsync);
            if (!analysis->options.is_log)
                window_list_add(&analysis->windows, &stream->window, &entry->stream);
        }
        const struct timeline *timeline = timelines_find(&analysis->timelines, stream->process);
        stream->report->pid = timeline ? timeline->pid : 0;
    }
}

/* A rate that the user gave wins over the program's. */
void streams_add_refresh(struct analysis *analysis, const struct refresh_entry *refresh) {
    struct stream *stream = streams_get(analysis, refresh->stream);
    if (stream && stream->judge && given_refresh(analysis) == 0)
        judge_set_refresh(stream->judge, refresh->hz);
}

void streams_add_to_screen(struct analysis *analysis, const struct entry *entry) {
    const struct report *report = &analysis->report;
    struct stream *stream =
        streams_get(analysis, entry->type == ENTRY_DISPLAY ? entry->display.stream : entry->picture.stream);
    if (!stream || (report->to_ns && entry->time_ns - report->start_ns > report->to_ns))
        return;
    if (entry->type == ENTRY_DISPLAY)
        screen_set_display(&stream->report->screen, &entry->display, entry->time_ns);
    if (entry->type == ENTRY_DISPLAY || !is_in_range(analysis, entry->picture.presented_ns, entry->time_ns))
        return;
    struct picture picture = screen_add_picture(&stream->report->screen, &entry->picture, entry->time_ns);
    if (analysis->options.on_picture)
        analysis->options.on_picture(analysis->options.picture_context, stream->report, &picture);
}

void streams_add_sound(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = map_get_pointer(&analysis->streams, entry->sound.stream);
    const struct report *report = &analysis->report;
    if (stream && (!report->to_ns || entry->time_ns - report->start_ns <= report->to_ns))
        sound_add_entry(&stream->sound, &stream->report->sound, entry,
                        is_in_range(analysis, entry->time_ns, entry->time_ns));
}

/* Presents that were in a damaged chunk at either end of a stream leave no gap between two others. */
static void count_lost_ends(struct stream *stream) {
    uint64_t lost = 0;
    if (stream->first_number > stream->earlier.frames + 1)
        lost += stream->first_number - stream->earlier.frames - 1;
    if (stream->last_number && stream->known_through > stream->last_number)
        lost += stream->known_through - stream->last_number;
    stream->report->totals.frames += lost;
    stream->report->totals.lost_frames += lost;
}

/* The agent cannot know that a process is yet to present, or to play sound. Returns whether it took the stream off. */
static bool unlist_if_stray_timer(struct analysis *analysis, const struct stream *timer) {
    bool is_stray = false;
    if (timer->report->source != JD_SOURCE_TIMER || timer->report->is_picked || analysis->options.is_log)
        return false;
    MAP_EACH (entry, analysis->streams) {
        const struct stream *other = map_entry_pointer(entry);
        is_stray |= other->process == timer->process && other->report->source != JD_SOURCE_TIMER;
    }
    for (size_t index = 0; is_stray && index < analysis->report.streams.count; index++) {
        if (analysis->report.streams.items[index] == timer->report) {
            ARRAY_REMOVE(analysis->report.streams, index, 1);
            ARRAY_PUSH(analysis->report.unlisted_streams, timer->report);
            marks_forget_stream(&analysis->report.marks, timer->report->id);
            stalls_forget_stream(&analysis->report, timer->report->id);
        }
    }
    return is_stray;
}

static void add_findings(struct analysis *analysis, struct stream *stream) {
    pace_finish(&stream->pace);
    find_in_stream(&analysis->report.findings,
                   &(struct stream_evidence){stream->report->id, &stream->pace, &analysis->digest, stream->presenter,
                                             stream->presenter_key, &analysis->contenders});
    find_patterns(&stream->causes.outlook, stream->report, stream->timed_from_ns, stream->timed_until_ns,
                  &analysis->report.findings);
    stalls_explain_xruns(stream);
    sound_settle(&stream->sound, &stream->report->sound, stream->report->source, TIME_MAX + SECOND);
    sound_find(&analysis->report.findings, &stream->sound, &stream->report->sound, stream->report->id,
               stream->report->source, stream->report->totals.late_frames > 0);
    screen_finish(&stream->report->screen);
    find_on_display(&analysis->report.findings, stream->report->id, &stream->pace, &stream->report->screen,
                    stream->report->rate.given);
    analysis->report.machine.undecided |=
        find_conditions(&analysis->report.findings, stream->report->id, &stream->hitches,
                        (struct episode){stream->timed_from_ns, stream->timed_until_ns}, &analysis->machine);
}

void stream_finish(struct stream *stream) {
    struct analysis *analysis = stream->analysis;
    if (unlist_if_stray_timer(analysis, stream))
        return;
    if (analysis->report.losses[LOSS_DAMAGED_CHUNKS])
        count_lost_ends(stream);
    stream->report->frames_dropped = stream->earlier.frames;
    totals_merge(&stream->report->totals, &stream->earlier);
    cause_outlook_finish(&stream->causes.outlook, stream->report);
    path_sum_sort(&stream->report->path);
    if (stream->sampled)
        stream->report->hitches.count = 0;
    add_findings(analysis, stream);
}

void stream_free(struct stream *stream) {
    if (stream->judge)
        judge_free(stream->judge);
    ARRAY_FREE(stream->pending);
    baseline_free(&stream->baseline);
    stream_causes_finish(&stream->causes, stream->report);
    cause_outlook_free(&stream->causes.outlook);
    pace_free(&stream->pace);
    ARRAY_FREE(stream->hitches.all);
    ARRAY_FREE(stream->gpu_times.frames);
    sound_history_free(&stream->sound);
    totals_free(&stream->earlier);
    free(stream);
}
