#include "analysis/cause/cause.h"

#include "analysis/cause/culprit.h"
#include "base/units.h"

/* Less would rest on one or two samples. */
static const int64_t LEAST_EXTRA_WORK_NS = 10 * MILLISECOND;

/* A step, less what of it is excused. */
struct attributed_time {
    const struct step *step;
    uint64_t part;
    int64_t ns;
};

typedef ARRAY(struct attributed_time) attributed_array;

/* The pacing wait is excused for up to one period, and so is time that the recording left out. Returns how much of the
 * path that time was. */
static int64_t attribute_steps(attributed_array *attributed, const struct walked_frame *frame,
                               const struct baseline *baseline, int64_t unkept_ns) {
    int64_t pacing_ns = frame->evidence.expected_ns;
    int64_t unspent_ns = unkept_ns;
    ARRAY_EACH (step, frame->own_steps) {
        int64_t *excuse_ns = !step->interval                             ? &unspent_ns
                             : baseline_is_pacing(baseline, frame, step) ? &pacing_ns
                                                                         : NULL;
        int64_t excused_ns = excuse_ns ? min_ns(*excuse_ns, step_ns(step)) : 0;
        if (excuse_ns)
            *excuse_ns -= excused_ns;
        if (excused_ns < step_ns(step))
            ARRAY_PUSH(*attributed, (struct attributed_time){step, part_key(frame, step), step_ns(step) - excused_ns});
    }
    return unkept_ns - unspent_ns;
}

/* Leaves only the attributed times of the part with the most excess, and returns that. */
static int64_t keep_worst_part(attributed_array *attributed, const struct baseline *baseline, int64_t expected_ns) {
    struct map ns = {0};
    ARRAY_EACH (time, *attributed)
        map_put(&ns, time->part, map_get(&ns, time->part) + (uint64_t)time->ns);
    uint64_t worst = 0;
    int64_t worst_ns = 0;
    ARRAY_EACH (time, *attributed) {
        int64_t part_ns = (int64_t)map_get(&ns, time->part);
        int64_t excess_ns = part_ns ? part_ns - baseline_part_ns(baseline, time->part, expected_ns) : 0;
        map_put(&ns, time->part, 0);
        if (excess_ns > worst_ns) {
            worst = time->part;
            worst_ns = excess_ns;
        }
    }
    map_free(&ns);
    size_t kept = 0;
    ARRAY_EACH (time, *attributed)
        if (worst_ns && time->part == worst)
            attributed->items[kept++] = *time;
    attributed->count = kept;
    return worst_ns;
}

static struct culprit culprit_of(const attributed_array *attributed, const struct baseline *baseline) {
    ARRAY(struct weighted_stack) stacks = {0};
    struct map places = {0};
    ARRAY_EACH (time, *attributed) {
        const struct stack *stack = step_stack(time->step);
        if (!stack)
            continue;
        if (!map_get(&places, (uintptr_t)stack)) {
            ARRAY_PUSH(stacks, (struct weighted_stack){stack, 0});
            map_put(&places, (uintptr_t)stack, stacks.count);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map holds only places that were pushed
        stacks.items[map_get(&places, (uintptr_t)stack) - 1].ns += time->ns;
    }
    struct culprit culprit = find_culprit(stacks.items, stacks.count, baseline, attributed->items[0].part);
    map_free(&places);
    ARRAY_FREE(stacks);
    return culprit;
}

static bool goes_through(const struct stack *stack, const struct stack *outer) {
    for (stack = stack_at_depth(stack, outer->depth); stack && outer; stack = stack->caller, outer = outer->caller)
        if (function_key(stack->location) != function_key(outer->location))
            return false;
    return !outer;
}

/* Leaves the attributed times that were spent in `stack`. */
static void keep_inside(attributed_array *attributed, const struct stack *stack) {
    size_t kept = 0;
    ARRAY_EACH (time, *attributed)
        if (!stack || goes_through(step_stack(time->step), stack))
            attributed->items[kept++] = *time;
    attributed->count = kept;
}

static int64_t total_ns(const attributed_array *attributed) {
    int64_t ns = 0;
    ARRAY_EACH (time, *attributed)
        ns += time->ns;
    return ns;
}

/* The attributed time in the middle of them all, by time: it lies in the largest of them more often than not. */
static const struct step *typical_step(const attributed_array *attributed) {
    int64_t half_ns = total_ns(attributed) / 2;
    const struct attributed_time *time = attributed->items;
    while (half_ns >= time->ns && time + 1 < attributed->items + attributed->count)
        half_ns -= time++->ns;
    return time->step;
}

struct via_step via_step_of(const struct walked_frame *frame, int32_t link, const struct step *step) {
    const struct state_interval *wait = wait_during(&frame->path, link, step);
    return (struct via_step){thread_group_in(frame, frame->path.links.items[link].thread), wait->wait,
                             wait->wake.inferred, wait->stack, wait->state};
}

/* Lists the first `most` waits that lead to `step` from the link `after`, and returns how many it listed. */
static uint8_t list_via(struct via_step *via, uint8_t most, const struct walked_frame *frame, const struct step *step,
                        int32_t after) {
    const struct link *links = frame->path.links.items;
    size_t count = 0;
    for (int32_t index = step->link; index != after; index = links[index].outer)
        count++;
    uint8_t listed = count < most ? (uint8_t)count : most;
    for (int32_t index = step->link; index != after; index = links[index].outer)
        if (--count < most)
            via[count] = via_step_of(frame, index, step);
    return listed;
}

/* Zones are in order of their ends, so those around a moment come from the inside out. */
static void fill_zones(struct cause *cause, const struct walked_frame *frame, const struct step *step) {
    const struct thread_events *thread = timelines_thread(frame->evidence.timelines, step->thread);
    const event_array *zones = thread ? &thread->by_type[EVENT_ZONE] : &(event_array){0};
    int64_t time_ns = step->start_ns + step_ns(step) / 2;
    uint64_t depth = UINT64_MAX;
    const char *names[CAUSE_MAX_ZONES];
    for (size_t index = first_ending_after(zones, time_ns);
         index < zones->count && depth && cause->zone_count < CAUSE_MAX_ZONES; index++) {
        const struct event *zone = &zones->items[index];
        if (zone->start_ns <= time_ns && zone->zone_depth < depth && zone->text) {
            names[cause->zone_count++] = zone->text;
            depth = zone->zone_depth;
        } else if (!zone->zone_depth) {
            break;
        }
    }
    for (size_t index = 0; index < cause->zone_count; index++)
        cause->zones[index] = names[cause->zone_count - 1 - index];
}

/* The name with the most time: only some of a run of short waits carry one, and a CPU may have had several holders. */
static const char *text_of(const attributed_array *attributed, const struct state_interval *typical) {
    struct map ns = {0};
    const char *longest = NULL;
    ARRAY_EACH (time, *attributed) {
        const struct state_interval *other = time->step->interval;
        if (!typical || !other || !other->text ||
            (other->kind != KIND_PREEMPTED &&
             (other->wait != typical->wait || other->sync_object != typical->sync_object)))
            continue;
        map_put(&ns, (uintptr_t)other->text, map_get(&ns, (uintptr_t)other->text) + (uint64_t)time->ns);
        if (map_get(&ns, (uintptr_t)other->text) > map_get(&ns, (uintptr_t)longest))
            longest = other->text;
    }
    map_free(&ns);
    return longest;
}

/* On a busy machine, a long job waits for a CPU for longer than it runs. That is then the cause, but the job is what a
 * programmer can change, so it is named too if it would have made the frame late by itself. */
static void find_extra_work(struct cause *cause, const struct walked_frame *frame, const struct baseline *baseline,
                            uint64_t thread) {
    attributed_array attributed = {0};
    ARRAY_EACH (step, frame->own_steps)
        if (step->thread == thread && step->kind == KIND_CPU)
            ARRAY_PUSH(attributed, (struct attributed_time){step, part_key(frame, step), step_ns(step)});
    int64_t excess_ns = keep_worst_part(&attributed, baseline, frame->evidence.expected_ns);
    struct culprit culprit = attributed.count ? culprit_of(&attributed, baseline) : (struct culprit){0};
    if (culprit.stack && frame->evidence.expected_ns &&
        excess_ns >= max_ns(frame->evidence.expected_ns, LEAST_EXTRA_WORK_NS)) {
        cause->extra_work_ns = excess_ns;
        cause->stack = culprit.stack;
        cause->unusual = culprit.unusual;
    }
    ARRAY_FREE(attributed);
}

/* The steps in other processes that lie inside the given waits. Both run from the frame's end to its start. */
static attributed_array steps_inside(const attributed_array *waits, const struct walked_frame *frame) {
    attributed_array inside = {0};
    size_t next = 0;
    ARRAY_EACH (step, frame->path.steps) {
        while (next < waits->count && waits->items[next].step->start_ns >= step->end_ns)
            next++;
        if (next < waits->count && step->end_ns <= waits->items[next].step->end_ns &&
            step_crossing(&frame->path, step) != NO_LINK)
            ARRAY_PUSH(inside, (struct attributed_time){step, part_key(frame, step), step_ns(step)});
    }
    return inside;
}

/* Chooses among the steps in other processes just as the cause was chosen among those in the frame's own. */
static void find_peer(struct peer *peer, const attributed_array *waits, const struct walked_frame *frame) {
    const struct baseline nothing_usual = {0};
    attributed_array inside = steps_inside(waits, frame);
    int64_t ns = keep_worst_part(&inside, &nothing_usual, 0);
    if (inside.count) {
        struct culprit culprit = culprit_of(&inside, &nothing_usual);
        keep_inside(&inside, culprit.stack);
        const struct step *step = typical_step(&inside);
        int32_t crossing = step_crossing(&frame->path, step);
        uint64_t answerer = frame->path.links.items[crossing].wait->wake.thread;
        *peer = (struct peer){.process = thread_group_in(frame, answerer).other_process};
        if (step->kind != KIND_UNKNOWN && ns >= total_ns(waits) / 3) {
            *peer = (struct peer){peer->process,
                                  step->kind,
                                  thread_group_in(frame, step->thread),
                                  outermost_wait(step->interval),
                                  culprit.stack,
                                  .text = text_of(&inside, step->interval)};
            peer->via_count = list_via(peer->via, PEER_MAX_VIA, frame, step, crossing);
        }
    }
    ARRAY_FREE(inside);
}

void find_cause(struct cause *cause, const struct walked_frame *frame, const struct baseline *baseline) {
    const struct frame_evidence *evidence = &frame->evidence;
    attributed_array attributed = {0};
    int64_t unseen_ns = attribute_steps(&attributed, frame, baseline, evidence->unkept_ns);
    *cause = (struct cause){.excess_ns = keep_worst_part(&attributed, baseline, evidence->expected_ns)};
    /* A trifle in the part that was kept does not explain a frame that is mostly missing. */
    if (!attributed.count || cause->excess_ns < min_ns(unseen_ns, evidence->expected_ns) ||
        evidence->unkept_ns == evidence->end_ns - evidence->start_ns) {
        *cause = (struct cause){.missing = evidence->unkept_ns ? MISSING_DETAIL : MISSING_EXCESS,
                                .thread_group = thread_group_in(frame, evidence->presenter)};
        ARRAY_FREE(attributed);
        return;
    }
    struct culprit culprit = culprit_of(&attributed, baseline);
    keep_inside(&attributed, culprit.stack);
    const struct step *step = typical_step(&attributed);
    const struct state_interval *interval = step->interval;
    cause->kind = step->kind;
    cause->state = step_state(step);
    cause->thread_group = thread_group_in(frame, step->thread);
    cause->stack = culprit.stack;
    cause->unusual = culprit.unusual;
    cause->wait = interval ? outermost_wait(interval) : JD_WAIT_NONE;
    cause->text = cause->kind == KIND_WAKE_LATENCY ? NULL : text_of(&attributed, interval);
    if (interval && !kind_is_active(cause->kind)) {
        cause->kernel_stack = interval->kernel_stack;
        cause->peer.process = interval->off_cpu && cause->kind != KIND_CHILD ? interval->off_cpu->text : NULL;
        find_peer(&cause->peer, &attributed, frame);
    }
    if (cause->kind == KIND_UNKNOWN)
        cause->missing = !interval ? MISSING_RECORDS : interval->wait ? MISSING_WAKER : MISSING_CALL;
    if (cause->kind == KIND_PREEMPTED)
        find_extra_work(cause, frame, baseline, step->thread);
    cause->via_count = list_via(cause->via, CAUSE_MAX_VIA, frame, step, NO_LINK);
    fill_zones(cause, frame, step);
    ARRAY_FREE(attributed);
}
