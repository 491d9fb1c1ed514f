/* Goal: lead from a wait on a Windows object to the thread that signalled it, and not to wineserver, which only passed
 * the signal on.
 *
 * Method: each release by wineserver names the pipe of the request that it was serving. The last write to that pipe is
 * the signal. Where there is no release of the object itself, the wait names a second object, whose releases are hints.
 */
#include "analysis/graph/windows_waits.h"

#include <fnmatch.h>

#include "base/units.h"

/* Hints by two threads within this time of each other leave it open which of them ended a wait. */
static const int64_t RIVAL_HINTS_NS = 1 * MILLISECOND;
/* A hint that any wait in any process could take counts only this near to the wait's end. */
static const int64_t SHARED_HINT_NS = 5 * MILLISECOND;

static const struct event *sole_hint(struct releases *releases, const struct thread_states *span,
                                     const struct event *wait) {
    uint64_t object = wait->hint_object;
    int64_t from_ns =
        object & JD_OBJECT_SHARED ? max_ns(wait->start_ns, wait->end_ns - SHARED_HINT_NS) : wait->start_ns;
    const struct event *hint = last_release(releases, span, object, event_thread(wait), from_ns, wait->end_ns);
    if (!hint)
        return NULL;
    from_ns = object & JD_OBJECT_SHARED ? from_ns : max_ns(from_ns, hint->end_ns - RIVAL_HINTS_NS);
    return last_release(releases, span, object, event_thread(hint), from_ns, hint->end_ns) ? NULL : hint;
}

struct windows_signal trace_windows_signal(struct releases *releases, const struct thread_states *span,
                                           const struct event *wait, const struct event *release) {
    struct windows_signal signal = {release ? release : sole_hint(releases, span, wait), .inferred = !release};
    if (!signal.release)
        return signal;
    signal.unlocks = signal.release->flags & JD_RELEASE_UNLOCKS;
    if (signal.release->flags & JD_RELEASE_BY_SERVER) {
        signal.relay = signal.release;
        signal.is_from_device = !signal.relay->served_object;
        signal.release = last_release(releases, span, signal.relay->served_object, event_thread(signal.relay), 0,
                                      signal.relay->end_ns);
    }
    return signal;
}

/* Wine's frames are folded into the call that the program made. Where that call takes a lock of Wine's own, as
 * HeapAlloc does, the wait keeps its general name. */
static enum jd_wait wait_in(const struct stack *stack) {
    static const struct {
        const char *function;
        enum jd_wait wait;
    } CALLS[] = {
        {"*EnterCriticalSection", JD_WAIT_CRITICAL_SECTION}, {"*AcquireSRWLock*", JD_WAIT_SRW_LOCK},
        {"*SleepConditionVariable*", JD_WAIT_CONDITION},     {"*WaitOnAddress", JD_WAIT_FUTEX},
        {"*WaitForAlertByThreadId", JD_WAIT_FUTEX},
    };
    const struct location *call = NULL;
    for (; stack && location_is_system(stack->location); stack = stack->caller)
        call = stack->location;
    for (size_t index = 0; call && index < COUNT_OF(CALLS); index++)
        if (!fnmatch(CALLS[index].function, call->function, 0))
            return CALLS[index].wait;
    return JD_WAIT_WINDOWS_LOCK;
}

/* A short wait borrows the stack of some other wait, which may have been of another kind. */
static const struct stack *own_stack_of(const struct event *wait, const struct thread_events *thread) {
    const event_array *samples = &thread->by_type[EVENT_SAMPLE];
    size_t found = first_ending_after(samples, wait->end_ns - MICROSECOND);
    const struct event *sample = found < samples->count ? &samples->items[found] : NULL;
    return sample && sample->wait == wait->wait && sample->end_ns < wait->end_ns + MICROSECOND ? sample->stack : NULL;
}

void name_windows_waits(interval_array *intervals, const struct thread_events *thread) {
    ARRAY_EACH (interval, *intervals) {
        if (interval->wait == JD_WAIT_WINDOWS_LOCK && is_in_wrapped_wait(interval))
            interval->wait = wait_in(own_stack_of(interval->event, thread));
        else if (interval->wait == JD_WAIT_WINESERVER && interval->kind == KIND_IO)
            interval->text = "wineserver";
    }
}
