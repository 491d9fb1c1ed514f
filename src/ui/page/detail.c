#include "ui/page/detail.h"

#include "base/memory.h"
#include "base/units.h"

enum { MOST_THREADS = 16, MOST_SPANS = 400, MOST_ZONES = 300, MOST_ZONE_DEPTH = 6, MOST_TRACE_LINES = 40 };

#define LENGTH_NS(span) ((span).end_ns - (span).start_ns)

/* Joins each run of short items until it is `least_ns` long. It takes after the longest of them. */
#define JOIN_SHORT(array, least_ns)                                                                          \
    do {                                                                                                     \
        size_t kept = 0;                                                                                     \
        for (size_t first = 0, end = 0; first < (array).count; first = end) {                                \
            size_t longest = end++;                                                                          \
            for (; end < (array).count && LENGTH_NS((array).items[end]) < (least_ns) &&                      \
                   (array).items[end].start_ns - (array).items[first].start_ns < (least_ns);                 \
                 end++)                                                                                      \
                longest = LENGTH_NS((array).items[end]) > LENGTH_NS((array).items[longest]) ? end : longest; \
            int64_t start_ns = (array).items[first].start_ns;                                                \
            int64_t end_ns = (array).items[end - 1].end_ns;                                                  \
            (array).items[kept] = (array).items[longest];                                                    \
            (array).items[kept].start_ns = start_ns;                                                         \
            (array).items[kept++].end_ns = end_ns;                                                           \
        }                                                                                                    \
        (array).count = kept;                                                                                \
    } while (0)

static void join_like_spans(struct lane *lane) {
    size_t kept = 0;
    ARRAY_EACH (span, lane->spans) {
        struct lane_span *last = kept ? &lane->spans.items[kept - 1] : NULL;
        if (last && last->end_ns == span->start_ns && last->kind == span->kind && last->stack == span->stack &&
            last->wait == span->wait && last->text == span->text && last->state == span->state && !last->waker &&
            !span->waker)
            last->end_ns = span->end_ns;
        else
            lane->spans.items[kept++] = *span;
    }
    lane->spans.count = kept;
}

static void join_like_steps(struct lanes *lanes) {
    size_t kept = 0;
    ARRAY_EACH (step, lanes->path) {
        struct lane_step *last = kept ? &lanes->path.items[kept - 1] : NULL;
        if (last && last->thread == step->thread && last->kind == step->kind && last->state == step->state &&
            last->is_pacing == step->is_pacing)
            last->end_ns = step->end_ns;
        else
            lanes->path.items[kept++] = *step;
    }
    lanes->path.count = kept;
}

static void sum_parts(struct detail *detail) {
    struct map lanes = {0};
    struct map places = {0};
    ARRAY_EACH (lane, detail->lanes.threads)
        map_put_pointer(&lanes, lane->thread, lane);
    ARRAY_EACH (step, detail->lanes.path) {
        const struct lane *lane = map_get_pointer(&lanes, step->thread);
        uint64_t key = hash_mix(hash_mix(thread_group_key(&lane->thread_group), step->kind), (uintptr_t)step->state);
        if (!map_get(&places, key)) {
            ARRAY_PUSH(detail->parts, (struct part){lane->thread_group, step->kind, 0, step->state});
            map_put(&places, key, detail->parts.count);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just been added
        detail->parts.items[map_get(&places, key) - 1].ns += LENGTH_NS(*step);
        detail->work_ns += step->is_pacing ? 0 : LENGTH_NS(*step);
    }
    map_free(&lanes);
    map_free(&places);
}

struct ranked_lane {
    struct lane lane;
    int64_t path_ns, active_ns;
};

static int by_importance(const void *a, const void *b) {
    const struct ranked_lane *first = a;
    const struct ranked_lane *second = b;
    int order = COMPARE(second->path_ns, first->path_ns);
    order = order ? order : COMPARE(second->active_ns, first->active_ns);
    return order ? order : COMPARE(first->lane.thread, second->lane.thread);
}

/* The presenter comes first, then the threads that were longest on the path, and then the busiest. */
static void choose_threads(struct detail *detail) {
    struct map path_ns = {0};
    ARRAY_EACH (step, detail->lanes.path)
        map_put(&path_ns, step->thread, map_get(&path_ns, step->thread) + (uint64_t)LENGTH_NS(*step));
    map_put(&path_ns, detail->presenter, INT64_MAX);
    ARRAY(struct ranked_lane) ranked = {0};
    ARRAY_EACH (lane, detail->lanes.threads) {
        int64_t active_ns = 0;
        ARRAY_EACH (span, lane->spans)
            active_ns += kind_is_active(span->kind) ? LENGTH_NS(*span) : 0;
        ARRAY_PUSH(ranked, (struct ranked_lane){*lane, (int64_t)map_get(&path_ns, lane->thread), active_ns});
    }
    ARRAY_SORT(ranked, by_importance);
    detail->lanes.threads.count = 0;
    ARRAY_EACH (each, ranked) {
        if (detail->lanes.threads.count < MOST_THREADS) {
            ARRAY_PUSH(detail->lanes.threads, each->lane);
            continue;
        }
        detail->threads_left_out++;
        ARRAY_FREE(each->lane.spans);
        ARRAY_FREE(each->lane.zones);
    }
    ARRAY_FREE(ranked);
    map_free(&path_ns);
}

/* Shallow zones come first only among equals, so a zone that is kept has those around it too. */
static int by_length(const void *a, const void *b) {
    const struct lane_zone *first = a;
    const struct lane_zone *second = b;
    int order = COMPARE(LENGTH_NS(*second), LENGTH_NS(*first));
    order = order ? order : COMPARE(first->depth, second->depth);
    return order ? order : COMPARE(first->start_ns, second->start_ns);
}

static void choose_zones(struct detail *detail, struct lane *lane) {
    ARRAY_SORT(lane->zones, by_length);
    size_t kept = 0;
    ARRAY_EACH (zone, lane->zones)
        if (zone->depth < MOST_ZONE_DEPTH && kept < MOST_ZONES)
            lane->zones.items[kept++] = *zone;
    detail->zones_left_out += lane->zones.count - kept;
    lane->zones.count = kept;
}

static void simplify(struct detail *detail) {
    int64_t least_ns = LENGTH_NS(detail->frame) / (MOST_SPANS / 2) + 1;
    choose_threads(detail);
    ARRAY_EACH (lane, detail->lanes.threads) {
        choose_zones(detail, lane);
        join_like_spans(lane);
        if (lane->spans.count > MOST_SPANS) {
            JOIN_SHORT(lane->spans, least_ns);
            detail->merged_under_ns = least_ns;
        }
    }
    join_like_steps(&detail->lanes);
    if (detail->lanes.path.count > MOST_SPANS) {
        JOIN_SHORT(detail->lanes.path, least_ns);
        detail->merged_under_ns = least_ns;
    }
}

static void add_counters(struct detail *detail, const struct statistics *statistics) {
    ARRAY_EACH (process, statistics->processes) {
        if ((*process)->footprint.process != detail->process)
            continue;
        double amounts[JD_STAT_CELLS] = {0};
        size_t count = movements_between(&(*process)->movements, detail->frame.start_ns, detail->frame.end_ns, amounts);
        for (uint32_t number = 0; number < count; number++)
            if (amounts[number] > 0)
                ARRAY_PUSH(detail->counters,
                           (struct counter_rise){number, (*process)->movements.generations[number], amounts[number]});
    }
}

static void add_traces(struct detail *detail, struct trace_log *log) {
    trace_log_sort(log);
    size_t first = trace_log_find(log, detail->frame.start_ns);
    detail->trace_count = trace_log_find(log, detail->frame.end_ns) - first;
    for (size_t index = 0; index < detail->trace_count && index < MOST_TRACE_LINES; index++)
        trace_log_copy(&detail->traces, &log->lines.items[first + index]);
}

struct detail *detail_new(const struct settled_frame *settled) {
    struct detail *detail = allocate(sizeof *detail);
    *detail = (struct detail){settled->stream->id, settled->process, .frame = *settled->frame};
    const struct frame_evidence *evidence = settled->evidence;
    if (evidence && evidence->unkept_ns < LENGTH_NS(*evidence)) {
        detail->presenter = evidence->presenter;
        detail->lanes = lanes_of_frame(evidence, settled->baseline);
        sum_parts(detail);
        simplify(detail);
    }
    add_counters(detail, settled->statistics);
    add_traces(detail, settled->traces);
    return detail;
}

void detail_free(struct detail *detail) {
    lanes_free(&detail->lanes);
    ARRAY_FREE(detail->parts);
    ARRAY_FREE(detail->counters);
    trace_log_free(&detail->traces);
    free(detail);
}

size_t detail_size(const struct detail *detail) {
    size_t size = detail->lanes.path.count + detail->parts.count + detail->counters.count;
    ARRAY_EACH (lane, detail->lanes.threads)
        size += lane->spans.count + lane->zones.count;
    return size;
}
