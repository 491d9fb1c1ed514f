#include "analysis/cause/describe.h"

#include "analysis/cause/outside.h"
#include "base/units.h"

attributed_array times_in_culprit(const attributed_array *times, const struct walked_frame *frame, uint64_t kind,
                                  const struct culprit *culprit) {
    attributed_array inside = {0};
    ARRAY_EACH (time, *times)
        if (step_kind_key(time->step) == kind && role_in(frame, time->step->thread) == culprit->role &&
            stack_goes_through(step_stack(time->step), culprit->stack))
            ARRAY_PUSH(inside, *time);
    return inside;
}

const struct step *typical_step(const attributed_array *times) {
    int64_t half_ns = attributed_total_ns(times) / 2;
    const struct attributed_time *time = times->items;
    while (half_ns >= time->ns && time + 1 < times->items + times->count)
        half_ns -= time++->ns;
    return time->step;
}

/* ---- The waits on the way ---- */

struct via_step via_step_of(const struct walked_frame *frame, int32_t link, const struct step *step) {
    const struct state_interval *wait = wait_during(&frame->path, link, step);
    struct via_step via = {thread_group_in(frame, frame->path.links.items[link].thread),
                           wait->wait,
                           wait->wake.inferred,
                           wait->stack,
                           .state = wait->state,
                           .in_driver = wait->in_driver};
    if (wait->wake.or_thread)
        via.or_thread = thread_group_in(frame, wait->wake.or_thread);
    return via;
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

/* ---- Zones ---- */

static const event_array *zones_of(const struct walked_frame *frame, uint64_t thread) {
    static const event_array NONE;
    const struct thread_events *events = timelines_thread(frame->evidence.timelines, thread);
    return events ? &events->by_type[EVENT_ZONE] : &NONE;
}

/* Lists the zones around a moment that are less than `depth` deep. Zones are in order of their ends, so those come from
 * the inside out. */
static void list_zones(struct cause *cause, const event_array *zones, int64_t time_ns, uint64_t depth) {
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

/* Zones are timed exactly, so they can place an excess that the samples cannot: in the innermost zone that grew by most
 * of it. */
static void list_grown_zones(struct cause *cause, const struct walked_frame *frame, const struct usual *usual) {
    const event_array *zones = zones_of(frame, frame->evidence.presenter);
    struct map costs = {0};
    costs_add_zones(&costs, frame);
    const struct event *grown = NULL;
    for (size_t index = first_ending_after(zones, frame->evidence.start_ns);
         index < zones->count && zones->items[index].end_ns <= frame->evidence.end_ns; index++) {
        const struct event *zone = &zones->items[index];
        int64_t excess_ns =
            cost_ns(&costs, ZONE_KIND, (uintptr_t)zone->text) - usual_ns(usual, ZONE_KIND, (uintptr_t)zone->text);
        /* One that grew by far more holds the wait for the next refresh. */
        bool fits = excess_ns > cause->excess_ns / 2 && excess_ns < cause->excess_ns * 2;
        if (fits && (!grown || zone->zone_depth > grown->zone_depth))
            grown = zone;
    }
    if (grown)
        list_zones(cause, zones, grown->start_ns + (grown->end_ns - grown->start_ns) / 2, grown->zone_depth + 1);
    map_free(&costs);
}

/* ---- The rest ---- */

/* The name with the most time: only some of a run of short waits carry one, and a CPU may have had several holders. */
static const char *text_of(const attributed_array *times, const struct state_interval *typical) {
    struct map ns = {0};
    const char *longest = NULL;
    ARRAY_EACH (time, *times) {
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

/* Reading a file that is in memory is work, and not a wait. Returns that file, if most of the time went to it. Only
 * some of a run of short calls carry a name. */
static const char *file_worked_on(const attributed_array *times) {
    const char *file = NULL;
    int64_t in_calls_ns = 0;
    ARRAY_EACH (time, *times) {
        const struct event *call = time->step->interval ? time->step->interval->enclosing_call : NULL;
        if (!call || (call->wait != JD_WAIT_READ && call->wait != JD_WAIT_WRITE) || call->sync_object)
            continue;
        if (file && call->text && call->text != file)
            return NULL;
        file = call->text ? call->text : file;
        in_calls_ns += time->ns;
    }
    return file && file[0] == '/' && in_calls_ns > attributed_total_ns(times) / 2 ? file : NULL;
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
            ARRAY_PUSH(inside, (struct attributed_time){step, step_ns(step)});
    }
    return inside;
}

/* A long job on a busy machine waits for a CPU for longer than it runs, but the job is what says most. */
static uint64_t peers_kind(const weighted_stack_array *stacks, const struct usual *nothing, int64_t *ns) {
    uint64_t kind = worst_kind(stacks, nothing, ns);
    uint64_t working = step_kind_key(&(struct step){.kind = KIND_CPU});
    int64_t work_ns = 0;
    ARRAY_EACH (stack, *stacks)
        work_ns += stack->kind == working ? stack->ns : 0;
    bool is_starved_job = kind == step_kind_key(&(struct step){.kind = KIND_PREEMPTED}) && work_ns >= *ns / 4;
    return is_starved_job ? working : kind;
}

/* Chooses among the steps in other processes much as a cause is chosen among those in the frame's own. */
static void find_peer(struct peer *peer, const attributed_array *waits, const struct walked_frame *frame,
                      const struct usual *usual) {
    attributed_array steps = steps_inside(waits, frame);
    weighted_stack_array stacks = weigh_stacks(&steps, frame, baseline_sample_period_ns(usual->baseline));
    static const struct baseline EMPTY;
    const struct usual nothing = {&EMPTY, ON_PATH, 1};
    int64_t ns;
    uint64_t kind = peers_kind(&stacks, &nothing, &ns);
    struct culprit culprit = find_culprit(&stacks, kind, &nothing, 0, TIME_MAX);
    attributed_array inside = times_in_culprit(&steps, frame, kind, &culprit);
    if (inside.count) {
        const struct step *step = typical_step(&inside);
        int32_t crossing = step_crossing(&frame->path, step);
        uint64_t answerer = frame->path.links.items[crossing].wait->wake.thread;
        *peer = (struct peer){.process = thread_group_in(frame, answerer).other_process};
        if (step->kind != KIND_UNKNOWN && ns >= attributed_total_ns(waits) / 3) {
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
    ARRAY_FREE(stacks);
    ARRAY_FREE(steps);
}

/* A fork write-protects the parent's memory, so the parent then faults on each page that it writes to. The child has
 * the parent's name. */
static bool forked_just_before(const struct frame_evidence *frame) {
    const struct timeline *own = timelines_find(frame->timelines, process_of(frame->presenter));
    MAP_EACH (entry, frame->timelines->by_process) {
        const struct timeline *other = map_entry_pointer(entry);
        const struct thread_events *main =
            own && other->id > own->id && other->name == own->name ? timeline_main_thread(other) : NULL;
        int64_t began_ns = main && main->names.count ? main->names.items[0].since_ns : 0;
        if (began_ns > frame->start_ns - 2 * frame->expected_ns && began_ns < frame->end_ns && began_ns)
            return true;
    }
    return false;
}

struct cause describe_cause(const attributed_array *inside, const struct walked_frame *frame,
                            const struct culprit *culprit, const struct usual *usual, int64_t excess_ns) {
    const struct step *step = typical_step(inside);
    const struct state_interval *interval = step->interval;
    struct cause cause = {step->kind,
                          .thread_group = thread_group_in(frame, step->thread),
                          .excess_ns = excess_ns,
                          .stack = culprit->stack,
                          .unusual = culprit->unusual,
                          .vague = culprit->vague,
                          .slowdown = culprit->slowdown,
                          .several_count = culprit->several_count,
                          .wait = interval ? outermost_wait(interval) : JD_WAIT_NONE,
                          .text = step->kind == KIND_WAKE_LATENCY ? NULL : text_of(inside, interval),
                          .state = step_state(step)};
    memcpy(cause.several, culprit->several, sizeof cause.several);
    if (interval && (!kind_is_active(cause.kind) || interval->wake.thread)) {
        cause.kernel_stack = interval->kernel_stack;
        /* Under Wine it is wineserver that wakes a thread whose time is up. */
        bool has_waker = interval->off_cpu && cause.kind != KIND_CHILD && cause.kind != KIND_TIMEOUT;
        cause.peer.process = has_waker ? interval->off_cpu->text : NULL;
        find_peer(&cause.peer, inside, frame, usual);
    }
    if (cause.kind == KIND_GPU && interval)
        cause.submitted_ns = (int64_t)(interval->event->submitted_ns % (uint64_t)TIME_MAX);
    describe_outside(&cause, inside);
    if (cause.kind == KIND_CPU && !cause.text)
        cause.text = file_worked_on(inside);
    if (cause.kind == KIND_UNKNOWN)
        cause.missing = !interval ? MISSING_RECORDS : interval->wait ? MISSING_WAKER : MISSING_CALL;
    cause.after_fork = cause.kind == KIND_FAULTS && !cause.text && forked_just_before(&frame->evidence);
    cause.via_count = list_via(cause.via, CAUSE_MAX_VIA, frame, step, NO_LINK);
    bool is_placed = cause.kind != KIND_CPU || (culprit->stack && !culprit->vague && !culprit->several_count) ||
                     attributed_total_ns(inside) < excess_ns / 4 * 5;
    if (is_placed)
        list_zones(&cause, zones_of(frame, step->thread), step->start_ns + step_ns(step) / 2, UINT64_MAX);
    else if (step->thread == frame->evidence.presenter)
        list_grown_zones(&cause, frame, usual);
    return cause;
}
