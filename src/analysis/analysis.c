#include "analysis/state.h"

#include "analysis/findings/display.h"
#include "analysis/frames/stored_totals.h"
#include "analysis/profile/calls.h"
#include "analysis/stalls.h"
#include "base/memory.h"
#include "base/units.h"

enum { MAX_STREAMS = 4096, MAX_NOTES = 64, MAX_FACTS = 256, SUMMARY_CATALOG_BYTES = 8 << 20 };

struct analysis *analysis_new(const struct analysis_options *options) {
    struct analysis *analysis = allocate(sizeof *analysis);
    analysis->options = *options;
    analysis->report.is_log = options->is_log;
    analysis->report.from_ns = options->from_ns;
    analysis->report.to_ns = options->to_ns;
    analysis->report.run = (struct run_entry){.command = "", .version = ""};
    analysis->catalog.limit_bytes = options->summary_only ? SUMMARY_CATALOG_BYTES : 1 << 30;
    if (options->on_start)
        options->on_start(options->context, &analysis->renames);
    return analysis;
}

struct renames *analysis_renames(struct analysis *analysis) {
    return &analysis->renames;
}

struct catalog *analysis_catalog(struct analysis *analysis) {
    return &analysis->catalog;
}

struct log_summary *analysis_log_summary(struct analysis *analysis) {
    return &analysis->report.log;
}

static bool has_range(const struct analysis *analysis) {
    return analysis->options.from_ns || analysis->options.to_ns;
}

static void note_start(struct analysis *analysis, int64_t time_ns) {
    if (!analysis->has_start)
        analysis->report.start_ns = time_ns;
    analysis->has_start = true;
}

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

/* Null past the limit. A stream may be used before it is named, if the chunk that named it was damaged. */
static struct stream *stream_for(struct analysis *analysis, uint32_t id) {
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

static void update_rate(struct stream *stream) {
    const struct rate *rate = judge_rate(stream->judge);
    if (stream->sampled)
        stream->report->rate = (struct rate){.pacing = PACING_SAMPLED};
    else
        stream->report->rate = has_range(stream->analysis) ? rate_in_range(stream, rate) : *rate;
}

static void end_stream(struct stream *stream, int64_t time_ns) {
    if (!stream->judge)
        return;
    judge_finish(stream->judge);
    update_rate(stream);
    stream->report->ended = true;
    judge_free(stream->judge);
    stream->judge = NULL;
    stalls_end_stream(stream, time_ns);
}

/* For the drops that no interval holds: those before a stream's first present and after its last. */
static void add_drops(struct stream *stream, uint32_t count, int64_t time_ns) {
    if (is_in_range(stream->analysis, time_ns, time_ns)) {
        stream->report->totals.dropped_frames += count;
        stream->analysis->report.tally.totals.dropped_frames += count;
    }
}

static void add_present(struct analysis *analysis, const struct present_entry *entry) {
    struct stream *stream = analysis->last_presented;
    if (!stream || stream->report->id != entry->stream)
        stream = analysis->last_presented = stream_for(analysis, entry->stream);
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
    } else {
        present.lost =
            number - stream->last_number - 1 < UINT32_MAX ? (uint32_t)(number - stream->last_number - 1) : UINT32_MAX;
    }
    if (present.own_number && stream->last_number) {
        struct frame_range *own = &stream->report->own_numbers;
        *own = (struct frame_range){own->first ? own->first : present.own_number, present.own_number};
    }
    present.hold = present.hold < 1 ? 1 : present.hold > PRESENT_MAX_HOLD ? PRESENT_MAX_HOLD : present.hold;
    stream->last_number = number;
    stream->last_present_ns = present.time_ns;
    stalls_take_present(stream, &present);
    judge_add(stream->judge, &present);
}

/* The first present ends no frame, and earlier ones are in the stored totals. */
static void add_gpu_frame(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = stream_for(analysis, entry->gpu_frame.stream);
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
static void add_totals(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = stream_for(analysis, entry->totals.stream);
    /* Totals cannot be cut at a time. */
    if (has_range(analysis))
        return;
    if (stream && entry->totals.through > stream->known_through && entry->totals.through < (uint64_t)TIME_MAX)
        stream->known_through = entry->totals.through;
    if (stream && (!stream->last_number || (stream->first_number > 1 && entry->totals.through <= stream->first_number)))
        totals_from_entry(&stream->earlier, entry);
}

static void add_note(struct report *report, const struct note_entry *note) {
    ARRAY_EACH (known, report->notes)
        if (known->kind == note->kind && known->text == note->text)
            return;
    if (note->kind < NOTE_KINDS && NOTE_DESCRIPTIONS[note->kind].key && report->notes.count < MAX_NOTES)
        ARRAY_PUSH(report->notes, *note);
}

static void add_stream(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = stream_for(analysis, entry->stream.id);
    if (stream && entry->type == ENTRY_STREAM_END) {
        add_drops(stream, stream->judge ? entry->stream.dropped : 0, entry->time_ns);
        end_stream(stream, entry->time_ns);
    } else if (stream) {
        stream->sampled = entry->stream.sampled;
        stream->process = entry->stream.process;
        stream->report->name = entry->stream.name;
        stream->report->is_picked = entry->stream.is_picked;
        stream->report->source = entry->stream.source < JD_SOURCES ? entry->stream.source : JD_SOURCES;
        if (stream->judge) {
            judge_set_source(stream->judge, stream->report->source);
            judge_set_no_vsync(stream->judge, entry->stream.has_no_vsync);
        }
        const struct timeline *timeline = timelines_find(&analysis->timelines, stream->process);
        stream->report->pid = timeline ? timeline->pid : 0;
    }
}

/* A rate that the user gave wins over the program's. */
static void add_refresh(struct analysis *analysis, const struct refresh_entry *refresh) {
    struct stream *stream = stream_for(analysis, refresh->stream);
    if (stream && stream->judge && given_refresh(analysis) == 0)
        judge_set_refresh(stream->judge, refresh->hz);
}

static void add_to_screen(struct analysis *analysis, const struct entry *entry) {
    const struct report *report = &analysis->report;
    struct stream *stream =
        stream_for(analysis, entry->type == ENTRY_DISPLAY ? entry->display.stream : entry->picture.stream);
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

static void add_sound(struct analysis *analysis, const struct entry *entry) {
    struct stream *stream = map_get_pointer(&analysis->streams, entry->sound.stream);
    const struct report *report = &analysis->report;
    if (stream && (!report->to_ns || entry->time_ns - report->start_ns <= report->to_ns))
        sound_add_entry(&stream->sound, &stream->report->sound, entry,
                        is_in_range(analysis, entry->time_ns, entry->time_ns));
}

static void add_fact(fact_array *facts, const struct fact_entry *fact) {
    ARRAY_EACH (known, *facts) {
        if (!strcmp(known->key, fact->key)) {
            known->value = fact->value;
            return;
        }
    }
    if (facts->count < MAX_FACTS)
        ARRAY_PUSH(*facts, *fact);
}

static void add_machine_reading(struct analysis *analysis, const struct entry *entry) {
    struct machine_report *machine = &analysis->report.machine;
    machine->watched |= entry->machine.watched % (1u << CONDITIONS);
    machine->hides_processes |= entry->machine.hides_processes;
    machine->active = entry->machine.active;
    machine->active_until_ns = entry->time_ns;
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (machine->active >> condition & 1)
            machine->active_ns[condition] =
                min_ns(machine->active_ns[condition] + entry->time_ns - entry->machine.since_ns, TIME_MAX);
    machine_history_add(&analysis->machine, entry);
}

static void add_gpu_usage(struct analysis *analysis, const struct entry *entry) {
    struct machine_report *machine = &analysis->report.machine;
    const struct gpu_usage_entry *usage = &entry->gpu_usage;
    if (!is_in_range(analysis, usage->since_ns, entry->time_ns))
        return;
    ARRAY_EACH (stream, analysis->active)
        if ((*stream)->process == usage->process && (*stream)->judge &&
            jd_stream_kind_of((*stream)->report->source) == JD_STREAM_PICTURE)
            gpu_usage_add(&(*stream)->report->gpu_usage, entry);
    machine->watched |= (usage->known & GPU_USAGE_EVICTION ? 1u << CONDITION_GPU_EVICTION : 0) |
                        (usage->known & GPU_USAGE_OTHERS ? 1u << CONDITION_GPU_SHARED : 0);
    uint32_t active = machine_history_add_gpu(&analysis->machine, entry);
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (active >> condition & 1)
            machine->active_ns[condition] =
                min_ns(machine->active_ns[condition] + entry->time_ns - usage->since_ns, TIME_MAX);
}

static void add_pauses(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    if (entry->type == ENTRY_PAUSE && is_in_range(analysis, entry->event.start_ns, entry->event.end_ns))
        pause_totals_add(&report->pauses, &entry->event, report->run.long_pause_ns);
    else if (entry->type == ENTRY_PAUSE_TOTALS && !analysis->has_pauses && !has_range(analysis))
        report->pauses = pause_totals_from_entry(entry);
    analysis->has_pauses = true;
}

static void add_about_run(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    if (entry->type == ENTRY_RUN) {
        uint32_t first_segment = analysis->has_start ? report->run.segment : entry->run.segment;
        note_start(analysis, entry->time_ns);
        report->run = entry->run;
        report->run.segment = first_segment;
    } else if (entry->type == ENTRY_END) {
        report->whole = true;
        report->wait_status = entry->end.wait_status;
        report->processes = entry->end.processes;
    } else if (entry->type == ENTRY_COST) {
        report->cost = entry->cost;
        report->cost_over_ns = entry->time_ns - report->start_ns;
    } else if (entry->type == ENTRY_NOTE) {
        add_note(report, &entry->note);
    } else if (entry->type == ENTRY_MARK && is_in_range(analysis, entry->time_ns, entry->time_ns)) {
        marks_add(&report->marks, entry, report->start_ns + report->from_ns);
    } else if (entry->type == ENTRY_FACT) {
        add_fact(entry->fact.is_of_machine ? &report->machine.facts : &report->facts, &entry->fact);
    } else if (entry->type == ENTRY_GPU_USAGE) {
        add_gpu_usage(analysis, entry);
    } else if (entry->type == ENTRY_MACHINE) {
        add_machine_reading(analysis, entry);
    } else if (entry->type == ENTRY_LOSS && entry->loss.kind < LOSSES) {
        report->losses[entry->loss.kind] = entry->loss.count;
    }
}

static void add_statistics(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    struct statistics_scope scope = {report->from_ns ? report->start_ns + report->from_ns : -1,
                                     report->to_ns ? report->start_ns + report->to_ns : TIME_MAX, has_range(analysis),
                                     !analysis->options.summary_only};
    statistics_add(&report->statistics, entry, &scope);
}

static void add_profile(struct analysis *analysis, const struct entry *entry) {
    struct report *report = &analysis->report;
    int64_t from_ns = report->from_ns ? report->start_ns + report->from_ns : 0;
    int64_t to_ns = report->to_ns ? report->start_ns + report->to_ns : TIME_MAX;
    digest_add(&analysis->digest, entry);
    if (analysis->options.summary_only)
        return;
    if (entry->type == ENTRY_CALLS)
        profile_add_calls(&report->profile, entry, from_ns, to_ns);
    else
        profile_add(&report->profile, entry, from_ns, to_ns);
}

void analysis_add(void *context, const struct entry *entry) {
    struct analysis *analysis = context;
    if (analysis->options.on_entry)
        analysis->options.on_entry(analysis->options.context, entry);
    analysis->report.end_ns = max_ns(analysis->report.end_ns, entry->time_ns);
    if (is_about_statistics(entry->type) || entry->type == ENTRY_END)
        add_statistics(analysis, entry);
    if (entry->type == ENTRY_EVENT && entry->event.type == EVENT_CONTENDER)
        contenders_add(&analysis->contenders, &entry->event);
    stalls_take_entry(analysis, entry);
    switch (entry->type) {
    case ENTRY_PRESENT:
        add_present(analysis, &entry->present);
        break;
    case ENTRY_GPU_FRAME:
        add_gpu_frame(analysis, entry);
        break;
    case ENTRY_XRUN:
    case ENTRY_SOUND:
        add_sound(analysis, entry);
        break;
    case ENTRY_REFRESH:
        add_refresh(analysis, &entry->refresh);
        break;
    case ENTRY_DISPLAY:
    case ENTRY_PICTURE:
        add_to_screen(analysis, entry);
        break;
    case ENTRY_PAUSE_TOTALS:
        add_pauses(analysis, entry);
        break;
    case ENTRY_PAUSE:
        add_pauses(analysis, entry);
        __attribute__((fallthrough));
    case ENTRY_EVENT:
    case ENTRY_THREAD:
    case ENTRY_THREAD_END:
    case ENTRY_PROCESS:
    case ENTRY_PROCESS_END:
        timelines_add(&analysis->timelines, entry);
        break;
    case ENTRY_STREAM:
    case ENTRY_STREAM_END:
        add_stream(analysis, entry);
        break;
    case ENTRY_TOTALS:
    case ENTRY_OP_TOTALS:
    case ENTRY_DISTRIBUTION:
        add_totals(analysis, entry);
        break;
    case ENTRY_TRACE:
        if (analysis->options.frame_number || analysis->options.keeps_traces || analysis->options.on_settled)
            trace_log_add(&analysis->report.traces, entry);
        break;
    case ENTRY_SLICE:
    case ENTRY_SPENT:
    case ENTRY_CALLS:
        add_profile(analysis, entry);
        break;
    case ENTRY_KEPT:
        note_kept(analysis, entry->kept_from_ns, entry->time_ns);
        break;
    case ENTRY_SETTLED:
        settle(analysis, entry->time_ns);
        break;
    case ENTRY_STALL:
        stalls_add_dump(analysis, stream_for(analysis, entry->stall.stream), entry);
        break;
    default:
        add_about_run(analysis, entry);
    }
}

/* A window that had a single present does not count as the picture. */
static int rank_of(const struct stream_report *stream) {
    return !stream->totals.frames ? 2 : stream_is_beside_picture(stream);
}

static int by_frames(const void *a, const void *b) {
    const struct stream_report *first = *(struct stream_report *const *)a;
    const struct stream_report *second = *(struct stream_report *const *)b;
    if (rank_of(first) != rank_of(second))
        return COMPARE(rank_of(first), rank_of(second));
    return first->totals.frames != second->totals.frames ? COMPARE(second->totals.frames, first->totals.frames)
                                                         : COMPARE(first->id, second->id);
}

const struct report *analysis_so_far(struct analysis *analysis) {
    ARRAY_EACH (stream, analysis->active) {
        if ((*stream)->judge)
            update_rate(*stream);
        stream_causes_publish(&(*stream)->causes, (*stream)->report);
        if ((*stream)->open_stall)
            analysis->report.stalls.items[(*stream)->open_stall - 1].end_ns = analysis->report.end_ns;
    }
    return &analysis->report;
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
        }
    }
    return is_stray;
}

const struct report *analysis_finish(struct analysis *analysis) {
    ARRAY_EACH (stream, analysis->active)
        end_stream(*stream, analysis->report.end_ns);
    settle(analysis, TIME_MAX + SECOND);
    MAP_EACH (entry, analysis->streams) {
        struct stream *stream = map_entry_pointer(entry);
        if (unlist_if_stray_timer(analysis, stream))
            continue;
        if (analysis->report.losses[LOSS_DAMAGED_CHUNKS])
            count_lost_ends(stream);
        stream->report->frames_dropped = stream->earlier.frames;
        totals_merge(&stream->report->totals, &stream->earlier);
        cause_outlook_finish(&stream->causes.outlook, stream->report);
        path_sum_sort(&stream->report->path);
        if (stream->sampled)
            stream->report->hitches.count = 0;
        pace_finish(&stream->pace);
        find_in_stream(&analysis->report.findings,
                       &(struct stream_evidence){stream->report->id, &stream->pace, &analysis->digest,
                                                 stream->presenter, stream->presenter_key, &analysis->contenders});
        find_patterns(&stream->causes.outlook, stream->report, stream->timed_from_ns, stream->timed_until_ns,
                      &analysis->report.findings);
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
    ARRAY_SORT(analysis->report.streams, by_frames);
    statistics_finish(&analysis->report.statistics, has_range(analysis));
    profile_finish(&analysis->report.profile);
    trace_log_sort(&analysis->report.traces);
    ARRAY_EACH (stack, analysis->report.profile.stacks)
        stack->stack = renames_find(&analysis->renames, stack->stack);
    renames_apply(&analysis->renames);
    return &analysis->report;
}

void analysis_free(struct analysis *analysis) {
    MAP_EACH (entry, analysis->streams) {
        struct stream *stream = map_entry_pointer(entry);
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
    map_free(&analysis->streams);
    timelines_free(&analysis->timelines);
    contenders_free(&analysis->contenders);
    digest_free(&analysis->digest);
    machine_history_free(&analysis->machine);
    ARRAY_FREE(analysis->active);
    ARRAY_FREE(analysis->kept);
    ARRAY_FREE(analysis->stall_threads);
    ARRAY_FREE(analysis->scratch.parts);
    ARRAY_FREE(analysis->scratch.peer_parts);
    report_free(&analysis->report);
    renames_free(&analysis->renames);
    arena_free(&analysis->results);
    catalog_free(&analysis->catalog);
    free(analysis);
}
