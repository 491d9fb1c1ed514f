/* A thread that was busy through the wait and up to its end is a candidate. Three things make a candidate fit better:
 *
 * - It was inside the code that takes the lock, as a thread in free is for a waiter in malloc. This outweighs the rest.
 * - It stopped when the wait ended, as the last worker of a parallel loop does.
 * - It did something unusual: it was in a function during the wait that it was not in before or after.
 *
 * A thread of another process must have both stopped and done something unusual. */
#include "analysis/graph/inference.h"

#include "analysis/graph/candidates.h"
#include "base/units.h"

/* How closely the end of a wait that was only seen in /proc is known. */
static const int64_t END_ERROR_NS = 2 * MILLISECOND;
/* What a thread usually does is learnt from this much time before the wait, and from a few samples after it. */
static const int64_t USUAL_BEFORE_NS = 250 * MILLISECOND;
static const int64_t USUAL_AFTER_NS = 12 * MILLISECOND;
/* The holder may have taken the lock this long before the wait began. */
static const int64_t HEAD_START_NS = 20 * MILLISECOND;

enum { FIT_BUSY = 1, FIT_STOPPED = 1, FIT_UNUSUAL = 1, FIT_SAME_LOCK = 4 };

struct inference {
    struct thread_states *states;
    const struct state_interval *wait;
    int64_t from_ns, until_ns;
    bool is_allocators_lock;
    uint64_t lock_function; /* the function_key of the function that took any other lock; 0 if not known */
};

static bool is_in_function(const struct stack *stack, uint64_t function) {
    while (stack && function_key(stack->location) != function)
        stack = stack->caller;
    return stack;
}

/* All of the C library's allocation functions take the same locks. */
static bool is_in_allocator(const struct stack *stack) {
    static const char *const WORDS[] = {"malloc", "calloc", "realloc", "memalign", "mallinfo"};
    for (; stack; stack = stack->caller) {
        const char *function = location_is_system(stack->location) ? stack->location->function : "";
        for (size_t index = 0; index < COUNT_OF(WORDS); index++)
            if (strstr(function, WORDS[index]))
                return true;
        if (!strcmp(function, "free") || !strcmp(function, "cfree") || !strcmp(function, "__libc_free"))
            return true;
    }
    return false;
}

/* For a wait on one of the C library's own locks, the function through which the stack entered the library; else 0. */
static uint64_t lock_function_of(const struct stack *stack) {
    bool is_on_lock = false;
    const struct location *entry = NULL;
    for (; stack && location_is_system(stack->location); stack = stack->caller) {
        is_on_lock |= strstr(stack->location->function, "lll_lock_wait") != NULL;
        entry = stack->location;
    }
    return is_on_lock ? function_key(entry) : 0;
}

/* Another waiter for the lock is inside its code too, but holds nobody up. */
static bool was_in_lock_code(const struct inference *inference, const interval_array *intervals) {
    int64_t inside_ns = 0;
    ARRAY_EACH (interval, *intervals) {
        int64_t ns = interval_overlap_ns(interval, inference->from_ns, inference->wait->end_ns);
        if (ns && !wait_is_on_thread(interval->wait) &&
            (inference->is_allocators_lock ? is_in_allocator(interval->stack)
                                           : is_in_function(interval->stack, inference->lock_function)))
            inside_ns += ns;
    }
    return inside_ns * 2 > inference->wait->end_ns - inference->from_ns;
}

/* If a thread was busy for most of the wait, when it last was; else 0. */
static int64_t busy_until(const struct inference *inference, const interval_array *intervals) {
    int64_t busy_ns = 0;
    int64_t last_ns = 0;
    ARRAY_EACH (interval, *intervals) {
        int64_t ns = interval_overlap_ns(interval, inference->from_ns, inference->until_ns);
        if (ns && interval_is_busy(interval)) {
            busy_ns += ns;
            last_ns = min_ns(interval->end_ns, inference->until_ns);
        }
    }
    return busy_ns * 2 > inference->until_ns - inference->from_ns ? last_ns : 0;
}

/* How many of the samples between the two times are inside the function. */
static size_t count_samples(const event_array *samples, int64_t from_ns, int64_t until_ns, uint64_t function) {
    size_t count = 0;
    for (size_t index = first_ending_after(samples, from_ns); index < first_ending_after(samples, until_ns); index++)
        count += is_in_function(samples->items[index].stack, function);
    return count;
}

static bool did_something_unusual(const struct inference *inference, const struct thread_events *thread) {
    const event_array *samples = &thread->by_type[EVENT_SAMPLE];
    int64_t start_ns = inference->wait->start_ns;
    int64_t end_ns = inference->wait->end_ns;
    size_t first = first_ending_after(samples, start_ns);
    size_t count = first_ending_after(samples, end_ns) - first;
    if (count < 2)
        return false;
    for (const struct stack *stack = samples->items[first + count / 2].stack; stack; stack = stack->caller) {
        uint64_t function = function_key(stack->location);
        if (count_samples(samples, start_ns, end_ns, function) * 4 >= count * 3 &&
            !count_samples(samples, start_ns - USUAL_BEFORE_NS, start_ns - HEAD_START_NS, function) &&
            !count_samples(samples, end_ns + END_ERROR_NS, end_ns + USUAL_AFTER_NS, function))
            return true;
    }
    return false;
}

static struct waker_candidate weigh(const struct inference *inference, uint64_t thread, bool is_own_process) {
    interval_array intervals =
        intervals_between(thread_states_of(inference->states, thread), inference->from_ns, inference->until_ns);
    struct waker_candidate candidate = {thread, 0, inference->wait->end_ns};
    if (is_own_process && was_in_lock_code(inference, &intervals))
        candidate.fit = FIT_SAME_LOCK;
    int64_t last_ns = busy_until(inference, &intervals);
    if (!last_ns || last_ns < inference->wait->end_ns - END_ERROR_NS ||
        (inference->is_allocators_lock && !candidate.fit))
        return candidate;
    bool stopped = last_ns < inference->until_ns;
    bool unusual = did_something_unusual(inference, timelines_thread(inference->states->timelines, thread));
    if (is_own_process || (stopped && unusual))
        candidate.fit += FIT_BUSY + (stopped ? FIT_STOPPED : 0) + (unusual ? FIT_UNUSUAL : 0);
    candidate.stop_ns = min_ns(last_ns, candidate.stop_ns);
    return candidate;
}

/* Returns the best fit among them. */
static int add_candidates(waker_candidates *candidates, const struct inference *inference,
                          const struct timeline *timeline, uint64_t waiter) {
    int best_fit = 0;
    if (timeline->threads.count > MAX_CANDIDATE_THREADS)
        return 0;
    MAP_EACH (entry, timeline->threads) {
        uint64_t thread = thread_key(timeline->id, (uint32_t)entry->key);
        if (thread == waiter)
            continue;
        struct waker_candidate candidate = weigh(inference, thread, timeline->id == process_of(waiter));
        best_fit = candidate.fit > best_fit ? candidate.fit : best_fit;
        ARRAY_PUSH(*candidates, candidate);
    }
    return best_fit;
}

struct wake infer_wake(struct thread_states *states, uint64_t waiter, const struct state_interval *wait) {
    if (wait->end_ns - wait->start_ns < END_ERROR_NS)
        return (struct wake){0};
    const struct inference inference = {states,
                                        wait,
                                        max_ns(wait->start_ns, states->start_ns),
                                        min_ns(wait->end_ns + END_ERROR_NS, states->end_ns),
                                        is_in_allocator(wait->stack),
                                        lock_function_of(wait->stack)};
    if (min_ns(wait->end_ns, states->end_ns) <= inference.from_ns)
        return (struct wake){0};
    const struct timeline *own = timelines_find(states->timelines, process_of(waiter));
    waker_candidates candidates = {0};
    int best_fit = add_candidates(&candidates, &inference, own, waiter);
    MAP_EACH (entry, states->timelines->by_process)
        if (!best_fit && map_entry_pointer(entry) != own)
            add_candidates(&candidates, &inference, map_entry_pointer(entry), waiter);
    struct wake wake = choose_waker(&candidates, states->timelines);
    wake.time_ns = wait->end_ns;
    /* Being busy is evidence only where no other thread was. */
    return best_fit == FIT_BUSY && wake.or_thread ? (struct wake){0} : wake;
}
