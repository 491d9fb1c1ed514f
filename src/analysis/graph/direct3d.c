/* Goal: lead from wined3d's render thread to the game's. Wine 8's spins for a tenth of a second or so before it blocks,
 * and so through most hitches. Later versions, and DXVK, block soon enough for their waits to be followed as any other.
 *
 * Method: the thread is idle while its own loop is the innermost function of wined3d on its stack. If the spin ends in
 * a wait with a known waker, it is part of that wait. Otherwise the waker is inferred. Unlike in other spin loops, it
 * need not stop working: it only must have been running as the spin ended. */
#include "analysis/graph/direct3d.h"

#include <fnmatch.h>

#include "analysis/graph/candidates.h"
#include "base/units.h"

/* Calls of Direct3D are looked for among a thread's stacks from this long before the spin. */
static const int64_t RECENT_NS = 500 * MILLISECOND;

static const int64_t BRIEF_NS = 500 * MICROSECOND;

enum { FIT_RUNNING = 1, FIT_STOPPED = 1, FIT_MAIN = 2, FIT_CALLS_DIRECT3D = 4 };

static const char RENDER_THREAD[] = "wined3d_cs";

bool is_direct3d_thread(const char *name) {
    return name && (!strcmp(name, RENDER_THREAD) || !strncmp(name, "dxvk-", 5) || !strncmp(name, "vkd3d", 5));
}

static bool is_in_module(const struct stack *frame, const char *pattern) {
    return !fnmatch(pattern, base_name(frame->location->module), 0);
}

/* In a stripped wined3d, the loop is known as the one function of it on the stack. */
static bool is_idle_stack(const struct stack *stack) {
    size_t nameless = 0;
    bool has_loop = false;
    for (; stack; stack = stack->caller) {
        if (location_is_system(stack->location))
            continue;
        if (!is_in_module(stack, "wined3d.dll") || strstr(stack->location->function, "_exec"))
            return false;
        has_loop |= !strcmp(stack->location->function, "wined3d_cs_run");
        nameless += stack->location->flags & LOCATION_UNNAMED ? 1 + stack->incomplete : 0;
    }
    return has_loop || nameless == 1;
}

static bool is_idle(const struct state_interval *interval) {
    return !interval->in_driver && is_idle_stack(interval->stack);
}

/* Between its spin and its wait, the thread makes a request. That and the work around it are too short to have stacks
 * of their own. */
static bool may_continue_spin(const struct state_interval *interval) {
    return !interval->in_driver &&
           (interval->wait == JD_WAIT_WINESERVER || !interval->stack ||
            (kind_is_active(interval->kind) && interval->end_ns - interval->start_ns < BRIEF_NS));
}

static bool was_seen_woken(const struct state_interval *interval) {
    return interval->wake.thread && interval->wait != JD_WAIT_WINESERVER && is_in_wrapped_wait(interval);
}

static bool calls_direct3d(const struct thread_events *thread, int64_t from_ns, int64_t until_ns) {
    const event_array *samples = &thread->by_type[EVENT_SAMPLE];
    for (size_t index = first_ending_after(samples, from_ns); index < first_ending_after(samples, until_ns); index++)
        for (const struct stack *frame = samples->items[index].stack; frame; frame = frame->caller)
            if (is_in_module(frame, "*d3d*.dll") || is_in_module(frame, "dxgi.dll") || is_in_module(frame, "ddraw.dll"))
                return true;
    return false;
}

/* The spin went on until `from_ns` at least. */
static struct waker_candidate weigh(struct thread_states *states, const struct timeline *timeline,
                                    const struct thread_events *thread, int64_t from_ns, int64_t until_ns) {
    struct waker_candidate candidate = {thread_key(timeline->id, thread->serial), .fit = 0};
    interval_array near = intervals_between(thread_states_of(states, candidate.thread), from_ns, until_ns);
    ARRAY_EACH (interval, near)
        if (interval->kind == KIND_CPU || interval->kind == KIND_FAULTS)
            candidate.stop_ns = min_ns(interval->end_ns, until_ns);
    if (candidate.stop_ns)
        candidate.fit = FIT_RUNNING + (candidate.stop_ns < until_ns ? FIT_STOPPED : 0) +
                        (thread->tid == timeline->pid ? FIT_MAIN : 0) +
                        (calls_direct3d(thread, from_ns - RECENT_NS, until_ns) ? FIT_CALLS_DIRECT3D : 0);
    return candidate;
}

/* A thread that gets its CPU back may be sampled before it has looked at its queue again. So the spin is only known to
 * have lasted until its last sample but one. */
static struct wake infer_feeder(struct thread_states *states, uint64_t render_thread, int64_t start_ns,
                                int64_t end_ns) {
    const struct timeline *timeline = timelines_find(states->timelines, process_of(render_thread));
    const event_array *samples = &timelines_thread(states->timelines, render_thread)->by_type[EVENT_SAMPLE];
    size_t count = first_ending_after(samples, end_ns);
    if (!count || samples->items[count - 1].end_ns < start_ns || timeline->threads.count > MAX_CANDIDATE_THREADS)
        return (struct wake){0}; /* it only borrowed its stack */
    int64_t from_ns = count > 1 ? max_ns(start_ns, samples->items[count - 2].end_ns) : start_ns;
    waker_candidates candidates = {0};
    MAP_EACH (entry, timeline->threads)
        if (entry->key != serial_of(render_thread))
            ARRAY_PUSH(candidates, weigh(states, timeline, map_entry_pointer(entry), from_ns, end_ns));
    struct wake wake = choose_waker(&candidates, states->timelines);
    wake.only_during_wait = false;
    return wake;
}

/* Adds the idle intervals from `first` to `last`: the part up to the wake as one wait, and the rest as they are. */
static void add_idle(interval_array *found, const struct state_interval *first, const struct state_interval *last,
                     struct thread_states *states, uint64_t thread) {
    struct state_interval wait = *last;
    if (!was_seen_woken(last)) {
        struct wake wake = infer_feeder(states, thread, first->start_ns, last->end_ns);
        wait = (struct state_interval){.end_ns = wake.thread ? wake.time_ns : first->start_ns,
                                       KIND_CPU,
                                       ACTIVITY_CPU,
                                       JD_WAIT_SPIN,
                                       first->stack,
                                       .wake = wake};
    }
    wait.start_ns = wait.wait_start_ns = first->start_ns;
    if (wait.start_ns < wait.end_ns)
        ARRAY_PUSH(*found, wait);
    for (const struct state_interval *piece = first; piece <= last; piece++) {
        struct state_interval rest = *piece;
        rest.start_ns = max_ns(rest.start_ns, wait.end_ns);
        if (rest.wait == JD_WAIT_SPIN && wait.wake.thread)
            rest.wake = (struct wake){0};
        if (rest.start_ns < rest.end_ns)
            ARRAY_PUSH(*found, rest);
    }
}

void link_render_spins(interval_array *linked, struct thread_states *states, uint64_t thread) {
    struct thread_group group = timelines_thread_group(states->timelines, thread, states->end_ns, process_of(thread));
    if (strcmp(group.name, RENDER_THREAD) != 0)
        return;
    interval_array found = {0};
    const struct state_interval *end = linked->items + linked->count;
    for (const struct state_interval *first = linked->items, *last; first < end; first = last + 1) {
        last = first;
        if (!is_idle(first)) {
            ARRAY_PUSH(found, *first);
            continue;
        }
        for (const struct state_interval *next = first + 1;
             next < end && !was_seen_woken(last) && (is_idle(next) || may_continue_spin(next)); next++)
            last = is_idle(next) ? next : last;
        add_idle(&found, first, last, states, thread);
    }
    ARRAY_FREE(*linked);
    *linked = found;
}
