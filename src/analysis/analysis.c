#include "analysis/state.h"

#include "analysis/about_run.h"
#include "analysis/profile/calls.h"
#include "analysis/stalls.h"
#include "analysis/streams.h"
#include "base/memory.h"
#include "base/units.h"

enum { SUMMARY_CATALOG_BYTES = 8 << 20 };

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
        streams_add_present(analysis, &entry->present);
        break;
    case ENTRY_GPU_FRAME:
        streams_add_gpu_frame(analysis, entry);
        break;
    case ENTRY_XRUN:
    case ENTRY_SOUND:
        streams_add_sound(analysis, entry);
        break;
    case ENTRY_REFRESH:
        streams_add_refresh(analysis, &entry->refresh);
        break;
    case ENTRY_DISPLAY:
    case ENTRY_PICTURE:
        streams_add_to_screen(analysis, entry);
        break;
    case ENTRY_PAUSE_TOTALS:
        about_run_add_pauses(analysis, entry);
        break;
    case ENTRY_PAUSE:
        about_run_add_pauses(analysis, entry);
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
        streams_add_start_or_end(analysis, entry);
        break;
    case ENTRY_TOTALS:
    case ENTRY_OP_TOTALS:
    case ENTRY_DISTRIBUTION:
        streams_add_totals(analysis, entry);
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
        stalls_add_dump(analysis, streams_get(analysis, entry->stall.stream), entry);
        break;
    default:
        about_run_add(analysis, entry);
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
            stream_update_rate(*stream);
        stream_causes_publish(&(*stream)->causes, (*stream)->report);
        if ((*stream)->open_stall)
            analysis->report.stalls.items[(*stream)->open_stall - 1].end_ns = analysis->report.end_ns;
    }
    return &analysis->report;
}

const struct report *analysis_finish(struct analysis *analysis) {
    ARRAY_EACH (stream, analysis->active)
        stream_end(*stream, analysis->report.end_ns);
    settle(analysis, TIME_MAX + SECOND);
    MAP_EACH (entry, analysis->streams)
        stream_finish(map_entry_pointer(entry));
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
    MAP_EACH (entry, analysis->streams)
        stream_free(map_entry_pointer(entry));
    map_free(&analysis->streams);
    timelines_free(&analysis->timelines);
    contenders_free(&analysis->contenders);
    digest_free(&analysis->digest);
    machine_history_free(&analysis->machine);
    ARRAY_FREE(analysis->active);
    ARRAY_FREE(analysis->windows.open);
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
