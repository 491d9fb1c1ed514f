#include "analysis/graph/candidates.h"

#include "base/units.h"

static int best_first(const void *a, const void *b) {
    const struct waker_candidate *first = a;
    const struct waker_candidate *second = b;
    int order = COMPARE(second->fit, first->fit);
    order = order ? order : COMPARE(second->stop_ns, first->stop_ns);
    return order ? order : COMPARE(first->thread, second->thread);
}

static bool are_one_pool(const struct timelines *timelines, uint64_t first, uint64_t second) {
    const char *routine = timelines_thread(timelines, first)->routine;
    return routine && routine == timelines_thread(timelines, second)->routine;
}

struct wake choose_waker(waker_candidates *candidates, const struct timelines *timelines) {
    ARRAY_SORT(*candidates, best_first);
    struct wake wake = {0};
    const struct waker_candidate *best = candidates->items;
    ARRAY_EACH (candidate, *candidates) {
        if (!candidate->fit || candidate->fit < best->fit)
            break;
        if (candidate == best) {
            wake = (struct wake){best->thread, best->stop_ns, .inferred = true, .only_during_wait = true};
        } else if (candidate->stop_ns < best->stop_ns && are_one_pool(timelines, best->thread, candidate->thread)) {
            continue;
        } else if (wake.or_thread) {
            wake = (struct wake){0};
            break;
        } else {
            wake.or_thread = candidate->thread;
        }
    }
    ARRAY_FREE(*candidates);
    return wake;
}

enum jd_wait spin_in(const struct stack *stack) {
    if (stack && stack->location->flags & LOCATION_SPIN)
        return JD_WAIT_SPIN;
    for (; stack && location_is_system(stack->location); stack = stack->caller)
        if (strstr(stack->location->function, "sched_yield"))
            return JD_WAIT_YIELD;
    return JD_WAIT_NONE;
}

enum jd_wait spin_of(const struct state_interval *interval) {
    return kind_is_active(interval->kind) && !interval->event ? spin_in(interval->stack) : JD_WAIT_NONE;
}

bool interval_is_busy(const struct state_interval *interval) {
    return kind_is_active(interval->kind) ? !spin_of(interval) : interval->kind == KIND_PAUSE && !interval->wake.thread;
}

int64_t interval_overlap_ns(const struct state_interval *interval, int64_t from_ns, int64_t until_ns) {
    return overlap_ns(interval->start_ns, interval->end_ns, from_ns, until_ns);
}
