#include "analysis/cause/cause.h"

#include "analysis/cause/culprit.h"
#include "analysis/graph/states.h"
#include "base/units.h"

/* Less would rest on one or two samples. */
static const int64_t LEAST_EXTRA_WORK_NS = 10 * MILLISECOND;

/* A step, less what of it is excused. */
struct charge {
    const struct step *step;
    uint64_t part;
    int64_t ns;
};

typedef ARRAY(struct charge) charge_array;

/* The pacing wait is excused for up to one period, and so is time that the recording left out. Returns how much of the
 * path that time was. */
static int64_t charge_steps(charge_array *charges, const struct walked_frame *frame, const struct baseline *baseline,
                            int64_t unkept_ns) {
    int64_t pacing_ns = frame->expected_ns;
    int64_t unspent_ns = unkept_ns;
    ARRAY_EACH (step, frame->path->steps) {
        int64_t *excuse_ns = !step->interval                             ? &unspent_ns
                             : baseline_is_pacing(baseline, frame, step) ? &pacing_ns
                                                                         : NULL;
        int64_t excused_ns = excuse_ns ? min_ns(*excuse_ns, step_ns(step)) : 0;
        if (excuse_ns)
            *excuse_ns -= excused_ns;
        if (excused_ns < step_ns(step))
            ARRAY_PUSH(*charges, (struct charge){step, part_key(frame, step), step_ns(step) - excused_ns});
    }
    return unkept_ns - unspent_ns;
}

/* Leaves only the charges of the part with the most excess, and returns that. */
static int64_t keep_worst_part(charge_array *charges, const struct baseline *baseline, int64_t expected_ns) {
    struct map ns = {0};
    ARRAY_EACH (charge, *charges)
        map_put(&ns, charge->part, map_get(&ns, charge->part) + (uint64_t)charge->ns);
    uint64_t worst = 0;
    int64_t worst_ns = 0;
    ARRAY_EACH (charge, *charges) {
        int64_t total_ns = (int64_t)map_get(&ns, charge->part);
        int64_t excess_ns = total_ns ? total_ns - baseline_part_ns(baseline, charge->part, expected_ns) : 0;
        map_put(&ns, charge->part, 0);
        if (excess_ns > worst_ns) {
            worst = charge->part;
            worst_ns = excess_ns;
        }
    }
    map_free(&ns);
    size_t kept = 0;
    ARRAY_EACH (charge, *charges)
        if (worst_ns && charge->part == worst)
            charges->items[kept++] = *charge;
    charges->count = kept;
    return worst_ns;
}

static struct culprit culprit_of(const charge_array *charges, const struct baseline *baseline) {
    ARRAY(struct weighted_stack) stacks = {0};
    struct map places = {0};
    ARRAY_EACH (charge, *charges) {
        const struct stack *stack = step_stack(charge->step);
        if (!stack)
            continue;
        if (!map_get(&places, (uintptr_t)stack)) {
            ARRAY_PUSH(stacks, (struct weighted_stack){stack, 0});
            map_put(&places, (uintptr_t)stack, stacks.count);
        }
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the map holds only places that were pushed
        stacks.items[map_get(&places, (uintptr_t)stack) - 1].ns += charge->ns;
    }
    struct culprit culprit = find_culprit(stacks.items, stacks.count, baseline, charges->items[0].part);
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

/* Leaves the charges that were spent in `stack`. */
static void keep_inside(charge_array *charges, const struct stack *stack) {
    size_t kept = 0;
    ARRAY_EACH (charge, *charges)
        if (!stack || goes_through(step_stack(charge->step), stack))
            charges->items[kept++] = *charge;
    charges->count = kept;
}

/* The charge in the middle of them all, by time: it lies in the largest of them more often than not. */
static const struct step *typical_step(const charge_array *charges) {
    int64_t half_ns = 0;
    ARRAY_EACH (charge, *charges)
        half_ns += charge->ns;
    half_ns /= 2;
    const struct charge *charge = charges->items;
    while (half_ns >= charge->ns && charge + 1 < charges->items + charges->count)
        half_ns -= charge++->ns;
    return charge->step;
}

static void fill_via(struct cause *cause, const struct walked_frame *frame, const struct step *step) {
    const struct link *links = frame->path->links.items;
    size_t count = 0;
    for (int32_t index = step->link; index >= 0; index = links[index].outer)
        count++;
    cause->via_count = (uint8_t)(count < CAUSE_MAX_VIA ? count : CAUSE_MAX_VIA);
    for (int32_t index = step->link; index >= 0; index = links[index].outer) {
        const struct state_interval *wait = wait_during(frame->path, index, step);
        if (--count < CAUSE_MAX_VIA)
            cause->via[count] =
                (struct via_step){timeline_thread_group(frame->timeline, links[index].thread, frame->end_ns),
                                  wait->wait, wait->inferred, wait->stack, wait->state};
    }
}

/* Zones are in order of their ends, so those around a moment come from the inside out. */
static void fill_zones(struct cause *cause, const struct walked_frame *frame, const struct step *step) {
    const struct thread_line *thread = timeline_thread(frame->timeline, step->thread);
    const event_array *zones = thread ? &thread->events[EVENT_ZONE] : &(event_array){0};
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
static const char *text_of(const charge_array *charges, const struct state_interval *typical) {
    struct map ns = {0};
    const char *longest = NULL;
    ARRAY_EACH (charge, *charges) {
        const struct state_interval *other = charge->step->interval;
        if (!typical || !other || !other->text ||
            (other->kind != KIND_PREEMPTED && (other->wait != typical->wait || other->object != typical->object)))
            continue;
        map_put(&ns, (uintptr_t)other->text, map_get(&ns, (uintptr_t)other->text) + (uint64_t)charge->ns);
        if (map_get(&ns, (uintptr_t)other->text) > map_get(&ns, (uintptr_t)longest))
            longest = other->text;
    }
    map_free(&ns);
    return longest;
}

/* On a busy machine, a long job waits for a CPU for longer than it runs. That is then the cause, but the job is what a
 * programmer can change, so it is named too if it would have made the frame late by itself. */
static void find_extra_work(struct cause *cause, const struct walked_frame *frame, const struct baseline *baseline,
                            uint32_t thread) {
    charge_array charges = {0};
    ARRAY_EACH (step, frame->path->steps)
        if (step->thread == thread && step->kind == KIND_CPU)
            ARRAY_PUSH(charges, (struct charge){step, part_key(frame, step), step_ns(step)});
    int64_t excess_ns = keep_worst_part(&charges, baseline, frame->expected_ns);
    struct culprit culprit = charges.count ? culprit_of(&charges, baseline) : (struct culprit){0};
    if (culprit.stack && frame->expected_ns && excess_ns >= max_ns(frame->expected_ns, LEAST_EXTRA_WORK_NS)) {
        cause->extra_work_ns = excess_ns;
        cause->stack = culprit.stack;
        cause->unusual = culprit.unusual;
    }
    ARRAY_FREE(charges);
}

void find_cause(struct cause *cause, const struct walked_frame *frame, const struct baseline *baseline,
                int64_t unkept_ns) {
    charge_array charges = {0};
    int64_t unseen_ns = charge_steps(&charges, frame, baseline, unkept_ns);
    *cause = (struct cause){.excess_ns = keep_worst_part(&charges, baseline, frame->expected_ns)};
    /* A trifle in the part that was kept does not explain a frame that is mostly missing. */
    if (!charges.count || cause->excess_ns < min_ns(unseen_ns, frame->expected_ns)) {
        cause->excess_ns = 0;
        uint32_t presenter = frame->path->steps.count ? frame->path->steps.items[0].thread : 0;
        cause->thread_group = timeline_thread_group(frame->timeline, presenter, frame->end_ns);
        cause->missing = unkept_ns ? MISSING_DETAIL : MISSING_EXCESS;
        ARRAY_FREE(charges);
        return;
    }
    struct culprit culprit = culprit_of(&charges, baseline);
    keep_inside(&charges, culprit.stack);
    const struct step *step = typical_step(&charges);
    const struct state_interval *interval = step->interval;
    cause->kind = step->kind;
    cause->state = step_state(step);
    cause->thread_group = timeline_thread_group(frame->timeline, step->thread, frame->end_ns);
    cause->stack = culprit.stack;
    cause->unusual = culprit.unusual;
    cause->wait = !interval ? JD_WAIT_NONE : interval->driver_call ? interval->driver_call->wait : interval->wait;
    cause->text = text_of(&charges, interval);
    if (cause->kind == KIND_WAKE_LATENCY)
        cause->text = NULL;
    if (interval && !kind_is_active(cause->kind)) {
        const struct event *call = interval->event && interval->event->type == EVENT_WAIT ? interval->event : NULL;
        cause->kernel_stack = interval->kernel_stack;
        cause->awaited =
            (struct awaited){step->start_ns, call ? call->end_ns : step->end_ns, interval->object, interval->peer_pid};
        cause->peer.process = interval->absence && cause->kind != KIND_CHILD ? interval->absence->text : NULL;
    }
    if (cause->kind == KIND_UNKNOWN)
        cause->missing = !interval ? MISSING_RECORDS : interval->wait ? MISSING_WAKER : MISSING_CALL;
    if (cause->kind == KIND_PREEMPTED)
        find_extra_work(cause, frame, baseline, step->thread);
    fill_via(cause, frame, step);
    fill_zones(cause, frame, step);
    ARRAY_FREE(charges);
}
