/* The kernel does not say who holds the lock, but the holder spends the wait inside a call that changes mappings. The
 * sampling signal comes as that call returns, so one sample at the end stands for the whole call. Where samples are
 * blind to the kernel, the holder is a thread that ran and left no sample. A thread that is merely busy is never taken.
 */
#include "analysis/graph/address_space.h"

#include "base/units.h"

/* A thread that runs for this long outside the kernel is sampled. */
static const int64_t SAMPLE_GAP_NS = 10 * MILLISECOND;

enum { MAX_THREADS = 512 };

static bool changes_mappings(const struct stack *stack) {
    static const char *const CALLS[] = {"mmap", "munmap", "mremap", "mprotect", "madvise",
                                        "brk",  "mlock",  "fork",   "Fork",     "shmdt"};
    while (stack && !strcmp(stack->location->module, KERNEL_MODULE))
        stack = stack->caller;
    for (size_t index = 0; stack && location_is_system(stack->location) && index < COUNT_OF(CALLS); index++)
        if (strstr(stack->location->function, CALLS[index]))
            return true;
    return false;
}

static int64_t active_ns(const interval_array *intervals, int64_t from_ns, int64_t until_ns, bool on_cpu) {
    int64_t sum_ns = 0;
    interval_array near = intervals_between(intervals, from_ns, until_ns);
    ARRAY_EACH (interval, near)
        if (kind_is_active(interval->kind) && (!on_cpu || interval->activity == ACTIVITY_CPU))
            sum_ns += overlap_ns(interval->start_ns, interval->end_ns, from_ns, until_ns);
    return sum_ns;
}

struct kernel_time {
    int64_t changing_ns;  /* that ended with a sample in a call that changes mappings */
    int64_t unsampled_ns; /* on a CPU, after the thread's last sample or long before its next */
};

static struct kernel_time time_in_kernel(struct thread_states *states, uint64_t thread,
                                         const struct state_interval *wait) {
    const interval_array *intervals = thread_states_of(states, thread);
    const event_array *samples = &timelines_thread(states->timelines, thread)->by_type[EVENT_SAMPLE];
    struct kernel_time time = {0};
    int64_t from_ns = wait->start_ns;
    for (size_t index = first_ending_after(samples, from_ns); from_ns < wait->end_ns; index++) {
        const struct event *sample = index < samples->count ? &samples->items[index] : NULL;
        if (sample && sample->wait != JD_WAIT_NONE)
            continue;
        int64_t until_ns = sample ? min_ns(sample->end_ns, wait->end_ns) : wait->end_ns;
        if (sample && changes_mappings(sample->stack)) {
            time.changing_ns += active_ns(intervals, from_ns, until_ns, false);
        } else if (until_ns - from_ns >= SAMPLE_GAP_NS && (!sample || sample->kernel_ns)) {
            int64_t running_ns = active_ns(intervals, from_ns, until_ns, true);
            time.unsampled_ns += running_ns >= SAMPLE_GAP_NS ? running_ns : 0;
        }
        from_ns = until_ns;
    }
    return time;
}

struct wake address_space_wake(struct thread_states *states, uint64_t waiter, const struct state_interval *wait) {
    const struct timeline *timeline = timelines_find(states->timelines, process_of(waiter));
    if (wait->text || timeline->threads.count > MAX_THREADS)
        return (struct wake){0}; /* the text names another process that held the lock */
    int64_t half_ns = (wait->end_ns - wait->start_ns) / 2;
    int64_t most_changing_ns = half_ns;
    uint64_t changer = 0, unsampled = 0, unsampled_count = 0;
    MAP_EACH (entry, timeline->threads) {
        uint64_t thread = thread_key(timeline->id, (uint32_t)entry->key);
        struct kernel_time time = thread == waiter ? (struct kernel_time){0} : time_in_kernel(states, thread, wait);
        if (time.changing_ns > most_changing_ns) {
            most_changing_ns = time.changing_ns;
            changer = thread;
        } else if (time.unsampled_ns > half_ns) {
            unsampled = thread;
            unsampled_count++;
        }
    }
    uint64_t holder = changer ? changer : unsampled_count == 1 ? unsampled : 0;
    return (struct wake){holder, wait->end_ns, .inferred = true, .only_during_wait = true};
}
