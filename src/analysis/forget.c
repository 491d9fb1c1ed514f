#include "analysis/forget.h"

#include "analysis/cause/look_back.h"
#include "base/units.h"

static const int64_t PEERS_NS = 10 * SECOND;
static const int64_t BEFORE_FRAME_NS = LONGEST_LOOK_BACK_NS + 50 * MILLISECOND;
/* A stream that is silent for this long while another of its process presents is taken to be out of use. */
static const int64_t ABANDONED_NS = 30 * SECOND;

enum { MAX_PROCESS_EVENTS = 1 << 18 };

/* By process, 1 + the time from which its streams' frames are yet to be explained. The caller frees the map. */
static struct map find_needed_times(const struct analysis *analysis) {
    struct map latest_present = {0}, needed = {0};
    ARRAY_EACH (each, analysis->active)
        if (!stream_has_cycles((*each)->report) &&
            (*each)->last_present_ns > (int64_t)map_get(&latest_present, (*each)->process))
            map_put(&latest_present, (*each)->process, (uint64_t)(*each)->last_present_ns);
    ARRAY_EACH (each, analysis->active) {
        const struct stream *stream = *each;
        int64_t latest_ns = stream_has_cycles(stream->report) && !stream->pending.count
                                ? analysis->report.end_ns
                                : (int64_t)map_get(&latest_present, stream->process);
        int64_t silent_ns = latest_ns - stream->last_present_ns;
        int64_t start_ns = stream->pending.count ? stream->pending.items[0].hitch.start_ns : stream->judged_until_ns;
        uint64_t from = (uint64_t)max_ns(start_ns, 0) + 1;
        uint64_t known = map_get(&needed, stream->process);
        if (stream->last_number && silent_ns < ABANDONED_NS && (!known || from < known))
            map_put(&needed, stream->process, from);
    }
    map_free(&latest_present);
    return needed;
}

static bool was_asked_for_at(const struct report *report, int64_t time_ns) {
    ARRAY_EACH (asked, report->frames)
        if (time_ns >= asked->frame.start_ns && time_ns < asked->frame.end_ns)
            return true;
    return false;
}

/* It waits until the lines have doubled, so that each is copied about once. */
static void forget_traces(struct analysis *analysis, int64_t before_ns) {
    struct report *report = &analysis->report;
    if (analysis->options.keeps_traces || report->traces.lines.count <= 2 * analysis->traces_spared)
        return;
    struct trace_log spared = {0};
    ARRAY_EACH (line, report->traces.lines)
        if (line->time_ns >= before_ns || was_asked_for_at(report, line->time_ns))
            trace_log_copy(&spared, line);
    trace_log_free(&report->traces);
    report->traces = spared;
    analysis->traces_spared = spared.lines.count;
}

void forget_events(struct analysis *analysis, int64_t time_ns) {
    struct map needed = find_needed_times(analysis);
    int64_t oldest_ns = time_ns;
    MAP_EACH (entry, needed)
        oldest_ns = min_ns(oldest_ns, (int64_t)entry->value - 1);
    forget_traces(analysis, oldest_ns);
    /* A frame may have waited for any other process. */
    oldest_ns = max_ns(oldest_ns, time_ns - PEERS_NS);

    ARRAY(uint32_t) gone = {0};
    MAP_EACH (entry, analysis->timelines.by_process) {
        struct timeline *timeline = map_entry_pointer(entry);
        uint64_t own = map_get(&needed, timeline->id);
        int64_t from_ns = max_ns(0, own ? min_ns((int64_t)own - 1, oldest_ns) : oldest_ns);
        timeline_forget(timeline, from_ns - BEFORE_FRAME_NS);
        while (timeline->event_count > MAX_PROCESS_EVENTS && time_ns - from_ns > SECOND) {
            from_ns += (time_ns - from_ns) / 4;
            timeline_forget(timeline, from_ns);
        }
        if (timeline->ended && !timeline->event_count && !own)
            ARRAY_PUSH(gone, timeline->id);
    }
    ARRAY_EACH (process, gone)
        timelines_remove(&analysis->timelines, *process);
    ARRAY_FREE(gone);
    map_free(&needed);
}
