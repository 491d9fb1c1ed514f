/* The waits of a Windows program under Wine. */
#pragma once

#include "analysis/graph/releases.h"

/* What ended a wait on a Windows object. */
struct windows_signal {
    const struct event *release; /* by the thread that signalled the object; null if that is not known */
    const struct event *relay;   /* by wineserver, if it woke the waiter; or null */
    bool inferred;
    bool unlocks;        /* the object may be a mutex */
    bool is_from_device; /* or from a timer: no thread signalled it */
};

/* `release` is the last one of the wait's own object, or null. */
struct windows_signal trace_windows_signal(struct releases *releases, const struct thread_states *span,
                                           const struct event *wait, const struct event *release);

/* Tells critical sections, SRW locks and condition variables apart, once the intervals have their stacks. */
void name_windows_waits(interval_array *intervals, const struct thread_events *thread);
