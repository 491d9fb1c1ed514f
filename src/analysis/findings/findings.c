#include "analysis/findings/findings.h"

#include "analysis/findings/slow.h"
#include "base/units.h"

static const int64_t SHORTEST_UNEVEN_NS = 2 * SECOND;

enum { LEAST_IDLE_INTERVALS = 8 };

static struct pace_segment whole_run(const struct pace *pace) {
    struct pace_segment whole = {0};
    ARRAY_EACH (segment, pace->segments)
        pace_segment_merge(&whole, segment);
    return whole;
}

/* A few waits in poll are more likely a slow server than a still picture. Many idle intervals may hide the true rate,
 * and then are no hitches. The long frames of a film's cadence can seem idle too. */
static bool find_on_demand(const struct pace *pace, struct on_demand_finding *found) {
    struct pace_segment whole = whole_run(pace);
    bool is_most_hitches = pace->idle_hitches > pace->hitches / 2 && pace->idle_hitches >= pace->intervals / 20;
    bool is_frequent = pace->idle_intervals >= pace->intervals / 5 && !segment_is_film(&whole);
    *found = (struct on_demand_finding){pace->idle_intervals, pace->intervals};
    return pace->idle_intervals >= LEAST_IDLE_INTERVALS && (is_most_hitches || is_frequent);
}

static bool find_uneven(const struct pace *pace, struct uneven_finding *found) {
    struct pace_segment uneven = {0}, whole = whole_run(pace);
    ARRAY_EACH (segment, pace->segments)
        if (segment->jumps > segment->frames / 3 && !segment_is_film(segment))
            pace_segment_merge(&uneven, segment);
    if (!uneven.jumps || uneven.frames_ns < max_ns(SHORTEST_UNEVEN_NS, whole.frames_ns / 10))
        return false;
    *found = (struct uneven_finding){uneven.short_ns / (int64_t)uneven.jumps, uneven.long_ns / (int64_t)uneven.jumps,
                                     whole.jumps, whole.frames};
    return true;
}

void find_in_stream(finding_array *findings, const struct stream_evidence *stream) {
    struct finding found = {FINDING_ON_DEMAND, .stream = stream->id};
    /* The frame times of such a program say nothing until its idle intervals are left out. */
    if (find_on_demand(stream->pace, &found.on_demand)) {
        ARRAY_PUSH(*findings, found);
        return;
    }
    found.kind = FINDING_SLOW;
    if (find_slow(stream->pace, stream->digest, &stream->presenter, &found.slow)) {
        if (found.slow.cost.activity == ACTIVITY_RUNNABLE)
            found.slow.contender =
                main_contender(stream->contenders, stream->presenter_key, found.slow.start_ns, found.slow.end_ns);
        ARRAY_PUSH(*findings, found);
    }
    found.kind = FINDING_UNEVEN;
    if (find_uneven(stream->pace, &found.uneven))
        ARRAY_PUSH(*findings, found);
}
