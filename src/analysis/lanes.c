#include "analysis/lanes.h"

#include "analysis/graph/gpu_track.h"
#include "base/units.h"

static void add_spans(struct lane *lane, struct walked_frame *frame) {
    const interval_array *intervals = wait_graph_intervals(&frame->graph, lane->thread);
    int64_t from_ns = frame->evidence.start_ns;
    ARRAY_EACH (interval, *intervals) {
        int64_t start_ns = max_ns(interval->start_ns, from_ns);
        int64_t end_ns = min_ns(interval->end_ns, frame->evidence.end_ns);
        if (start_ns >= end_ns)
            continue;
        ARRAY_PUSH(lane->spans,
                   (struct lane_span){start_ns, end_ns, interval->kind, outermost_wait(interval), interval->stack,
                                      interval->text, interval->state, interval->wake.thread, interval->wake.inferred,
                                      outsider_of(interval->outsider)});
        from_ns = end_ns;
    }
}

/* Zones are in order of their ends, so none after the first outermost one that outlasts the frame can touch it.
 * One that was open while a frame was overdue is there as far as it had come, and again as a whole. */
static void add_zones(struct lane *lane, const event_array *zones, int64_t start_ns, int64_t end_ns) {
    struct map places = {0};
    for (size_t index = first_ending_after(zones, start_ns); index < zones->count; index++) {
        const struct event *zone = &zones->items[index];
        if (zone->start_ns < end_ns && zone->text) {
            uint64_t key = hash_mix(hash_mix((uintptr_t)zone->text, zone->zone_depth), (uint64_t)zone->start_ns);
            if (!map_get(&places, key)) {
                ARRAY_PUSH(lane->zones, (struct lane_zone){max_ns(zone->start_ns, start_ns), 0, zone->text,
                                                           (uint32_t)zone->zone_depth});
                map_put(&places, key, lane->zones.count);
            }
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has been added
            lane->zones.items[map_get(&places, key) - 1].end_ns = min_ns(zone->end_ns, end_ns);
        }
        if (!zone->zone_depth && zone->end_ns >= end_ns)
            break;
    }
    map_free(&places);
}

static void add_lane(struct lanes *lanes, struct walked_frame *frame, uint64_t thread, bool is_on_path) {
    const struct thread_events *events = timelines_thread(frame->evidence.timelines, thread);
    struct lane lane = {thread, events ? events->tid : 0, .thread_group = thread_group_in(frame, thread)};
    add_spans(&lane, frame);
    if (events)
        add_zones(&lane, &events->by_type[EVENT_ZONE], frame->evidence.start_ns, frame->evidence.end_ns);
    if (is_on_path || lane.spans.count || lane.zones.count)
        ARRAY_PUSH(lanes->threads, lane);
}

static int by_thread(const void *a, const void *b) {
    return COMPARE(((const struct lane *)a)->thread, ((const struct lane *)b)->thread);
}

struct lanes lanes_of_frame(const struct frame_evidence *evidence, const struct baseline *baseline) {
    struct lanes lanes = {0};
    struct map on_path = {0};
    struct walked_frame frame;
    walk_frame(&frame, evidence);
    struct pacing_allowance allowance = pacing_allowance_of(&baseline->pacing, &frame);
    for (size_t index = frame.path.steps.count; index--;) {
        const struct step *step = &frame.path.steps.items[index];
        ARRAY_PUSH(lanes.path,
                   (struct lane_step){step->start_ns, step->end_ns, step->thread, step->kind, step_state(step),
                                      step_stack(step), pacing_excuses(&baseline->pacing, &allowance, &frame, step)});
        map_put(&on_path, step->thread, 1);
    }
    MAP_EACH (entry, on_path)
        add_lane(&lanes, &frame, entry->key, true);
    const struct timeline *own = timelines_find(evidence->timelines, process_of(evidence->presenter));
    for (struct map_entry *entry = NULL; own && (entry = map_next(&own->threads, entry));)
        if (!map_get(&on_path, thread_key(own->id, (uint32_t)entry->key)))
            add_lane(&lanes, &frame, thread_key(own->id, (uint32_t)entry->key), false);
    if (own && !map_get(&on_path, gpu_track_of(own->id)))
        add_lane(&lanes, &frame, gpu_track_of(own->id), false);
    ARRAY_SORT(lanes.threads, by_thread);
    map_free(&on_path);
    walked_frame_free(&frame);
    return lanes;
}

void lanes_free(struct lanes *lanes) {
    ARRAY_EACH (lane, lanes->threads) {
        ARRAY_FREE(lane->spans);
        ARRAY_FREE(lane->zones);
    }
    ARRAY_FREE(lanes->threads);
    ARRAY_FREE(lanes->path);
}
