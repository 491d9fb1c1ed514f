#include "analysis/lanes.h"

#include "analysis/graph/wait_graph.h"
#include "base/units.h"

static void add_spans(struct lane *lane, struct wait_graph *wait_graph) {
    const interval_array *intervals = wait_graph_intervals(wait_graph, lane->serial);
    int64_t from_ns = wait_graph->start_ns;
    ARRAY_EACH (interval, *intervals) {
        int64_t start_ns = max_ns(interval->start_ns, from_ns);
        int64_t end_ns = min_ns(interval->end_ns, wait_graph->end_ns);
        if (start_ns >= end_ns)
            continue;
        enum jd_wait wait = interval->driver_call ? interval->driver_call->wait : interval->wait;
        ARRAY_PUSH(lane->spans,
                   (struct lane_span){start_ns, end_ns, interval->kind, wait, interval->stack, interval->text,
                                      interval->state, interval->waker, interval->inferred});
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

static void add_lane(struct lanes *lanes, struct wait_graph *wait_graph, uint32_t serial, bool is_on_path) {
    const struct thread_line *thread = timeline_thread(wait_graph->timeline, serial);
    struct lane lane = {serial, thread ? thread->tid : 0,
                        .thread_group = timeline_thread_group(wait_graph->timeline, serial, wait_graph->end_ns)};
    add_spans(&lane, wait_graph);
    if (thread)
        add_zones(&lane, &thread->events[EVENT_ZONE], wait_graph->start_ns, wait_graph->end_ns);
    if (is_on_path || lane.spans.count || lane.zones.count)
        ARRAY_PUSH(lanes->threads, lane);
}

static int by_serial(const void *a, const void *b) {
    return COMPARE(((const struct lane *)a)->serial, ((const struct lane *)b)->serial);
}

struct lanes lanes_of_frame(const struct frame_to_explain *frame, const struct baseline *baseline) {
    struct lanes lanes = {0};
    struct wait_graph wait_graph;
    struct path path = {0};
    struct map on_path = {0};
    struct walked_frame walked = {frame->timeline, &path, frame->end_ns, frame->expected_ns};
    wait_graph_open(&wait_graph, frame->timeline, frame->start_ns, frame->end_ns);
    wait_graph_walk(&wait_graph, frame->presenter, &path);
    for (size_t index = path.steps.count; index--;) {
        const struct step *step = &path.steps.items[index];
        ARRAY_PUSH(lanes.path,
                   (struct lane_step){step->start_ns, step->end_ns, step->thread, step->kind, step_state(step),
                                      step_stack(step), baseline_is_pacing(baseline, &walked, step)});
        map_put(&on_path, step->thread, 1);
    }
    MAP_EACH (entry, on_path)
        add_lane(&lanes, &wait_graph, (uint32_t)entry->key, true);
    MAP_EACH (entry, frame->timeline->threads)
        if (!map_get(&on_path, entry->key))
            add_lane(&lanes, &wait_graph, (uint32_t)entry->key, false);
    ARRAY_SORT(lanes.threads, by_serial);
    map_free(&on_path);
    path_free(&path);
    wait_graph_close(&wait_graph);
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
