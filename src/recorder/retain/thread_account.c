/* CPU samples say where CPU time went. The time off the CPU comes from the same state intervals as a frame's critical
 * path, so the profile and the causes never disagree on what a thread did. */
#include "recorder/retain/thread_account.h"

#include "analysis/graph/overlay.h"
#include "analysis/graph/states.h"
#include "base/units.h"

/* Smaller amounts are saved up. The agent takes a stack whenever the waits of one kind add up to as much. */
static const int64_t LEAST_SAMPLE_NS = 2 * MILLISECOND;
/* A call into the driver is recorded as it returns, after the waits inside it. So a thread's newest events must wait.
 */
static const int64_t DELAY_NS = 250 * MILLISECOND;

enum { MAX_EVENTS = 2048 };

bool thread_account_wants(const struct event *event) {
    bool is_about_state = event->type == EVENT_USAGE || event->type == EVENT_WAIT || event->type == EVENT_DRIVER ||
                          event->type == EVENT_SAMPLE || event->type == EVENT_PROC_SAMPLE ||
                          event->type == EVENT_OFF_CPU;
    return is_about_state && event->wait < JD_WAITS && event->wait != JD_WAIT_START;
}

static void emit(const struct thread_account *account, struct timed_sample timed) {
    timed.sample.profiled_thread = account->thread;
    timed.process = account->process;
    if (timed.sample.ns > 0 || timed.sample.samples)
        account->on_sample(account->context, &timed);
}

static int64_t checked_ns(uint64_t ns) {
    return ns < (uint64_t)TIME_MAX ? (int64_t)ns : 0;
}

/* A sample stands for the time since the last, but it belongs to the frame in which it was taken. */
static void add_cpu_sample(struct thread_account *account, const struct event *sample, const struct raw_stack *stack) {
    int64_t ns = checked_ns(sample->cpu_ns);
    int64_t kernel_ns = checked_ns(sample->kernel_ns);
    account->unsampled_ns = max_ns(account->unsampled_ns - ns - kernel_ns, -TIME_MAX);
    emit(account, (struct timed_sample){{.stack = stack, ns, 1}, sample->end_ns, .end_ns = sample->end_ns});
    emit(account, (struct timed_sample){{.ns = kernel_ns}, sample->end_ns - kernel_ns, .end_ns = sample->end_ns});
}

/* ---- Time off the CPU ---- */

/* State intervals hand stacks on without reading them, so one that is not named yet can stand in for a named one. */
static const struct stack *as_opaque(const struct raw_stack *stack) {
    return (const void *)stack;
}

static const struct raw_stack *as_raw(const struct stack *stack) {
    return (const void *)stack;
}

static void flush(struct thread_account *account, struct timed_sample *partial) {
    partial->sample.samples = partial->sample.stack != NULL;
    if (partial->sample.ns)
        emit(account, *partial);
    stack_pool_release(account->pool, partial->sample.stack);
    partial->sample.stack = NULL;
    partial->sample.ns = 0;
}

static struct timed_sample *partial_for(struct thread_account *account, enum activity activity, enum jd_wait wait) {
    ARRAY_EACH (partial, account->partial)
        if (partial->sample.activity == activity && partial->sample.wait == wait)
            return partial;
    ARRAY_PUSH(account->partial, (struct timed_sample){.sample = {.activity = (uint8_t)activity, (uint8_t)wait}});
    return &ARRAY_LAST(account->partial);
}

static void add_off_cpu(struct thread_account *account, const struct state_interval *interval, int64_t start_ns,
                        int64_t end_ns) {
    bool is_blocked = interval->activity == ACTIVITY_BLOCKED;
    enum jd_wait wait = !is_blocked                    ? JD_WAIT_NONE
                        : is_in_wrapped_wait(interval) ? interval->wait
                                                       : outermost_wait(interval);
    const struct raw_stack *stack = is_blocked ? as_raw(interval->stack) : NULL;
    struct timed_sample *partial = partial_for(account, interval->activity, wait);
    if (partial->sample.stack && stack && partial->sample.stack != stack)
        flush(account, partial);
    if (!partial->sample.stack)
        partial->sample.stack = stack_pool_hold(account->pool, stack);
    partial->sample.ns += end_ns - start_ns;
    partial->start_ns = start_ns;
    partial->end_ns = end_ns;
    /* Waits with no stack are saved up for longer, since the agent is about to take one. */
    bool awaits_stack = is_in_wrapped_wait(interval) && is_blocked && !partial->sample.stack;
    if (partial->sample.ns >= (awaits_stack ? 2 : 1) * LEAST_SAMPLE_NS)
        flush(account, partial);
}

static void forget_events(struct thread_account *account, int64_t time_ns) {
    for (size_t type = 0; type < EVENT_TYPES; type++) {
        event_array *events = &account->events.by_type[type];
        size_t count = first_ending_after(events, time_ns);
        for (size_t index = 0; index < count; index++)
            stack_pool_release(account->pool, as_raw(events->items[index].stack));
        ARRAY_REMOVE(*events, 0, count);
        if (!events->count)
            ARRAY_FREE(*events);
        account->event_count -= count;
    }
}

static void account_until(struct thread_account *account, int64_t time_ns) {
    if (time_ns <= account->accounted_ns)
        return;
    for (size_t type = 0; type < EVENT_TYPES; type++)
        events_sort(&account->events.by_type[type]);
    interval_array intervals = {0};
    find_states(&intervals, &account->events, account->accounted_ns, time_ns);
    overlay_events(&intervals, &(struct timeline){0}, &account->events, account->accounted_ns, TIME_MAX);
    ARRAY_EACH (interval, intervals) {
        int64_t start_ns = max_ns(interval->start_ns, account->accounted_ns);
        int64_t end_ns = min_ns(interval->end_ns, time_ns);
        if (interval->activity != ACTIVITY_CPU && start_ns < end_ns)
            add_off_cpu(account, interval, start_ns, end_ns);
    }
    ARRAY_FREE(intervals);
    account->accounted_ns = time_ns;
    forget_events(account, time_ns);
}

void thread_account_add(struct thread_account *account, const struct event *event, const struct raw_stack *stack) {
    if (event->type == EVENT_SAMPLE && event->wait == JD_WAIT_NONE) {
        add_cpu_sample(account, event, stack);
        return;
    }
    if (event->type == EVENT_USAGE) {
        account->unsampled_ns = min_ns(account->unsampled_ns + checked_ns(event->cpu_ns), TIME_MAX);
        account->reading_ns = max_ns(account->reading_ns, event->end_ns);
    }
    struct event kept = *event;
    kept.text = NULL;
    kept.stack = event->type == EVENT_OFF_CPU ? NULL : as_opaque(stack_pool_hold(account->pool, stack));
    ARRAY_PUSH(account->events.by_type[event->type], kept);
    account->event_count++;
}

/* A thread's state is known only up to its last usage reading: it may be in a long wait, which is recorded at its end.
 */
void thread_account_advance(struct thread_account *account, int64_t now_ns) {
    if (account->event_count > MAX_EVENTS)
        account_until(account, account->reading_ns);
    if (account->event_count > MAX_EVENTS)
        account_until(account, now_ns);
    int64_t until_ns = min_ns(account->reading_ns, now_ns - DELAY_NS);
    if (account->event_count && now_ns - account->accounted_ns >= 2 * DELAY_NS)
        account_until(account, until_ns);
}

void thread_account_close(struct thread_account *account) {
    int64_t last_ns = 0;
    for (size_t type = 0; type < EVENT_TYPES; type++)
        ARRAY_EACH (event, account->events.by_type[type])
            last_ns = max_ns(last_ns, event->end_ns);
    account_until(account, last_ns);
    forget_events(account, INT64_MAX);
    ARRAY_EACH (partial, account->partial)
        flush(account, partial);
    ARRAY_FREE(account->partial);
    emit(account,
         (struct timed_sample){{.ns = account->unsampled_ns}, account->reading_ns, .end_ns = account->reading_ns});
}
