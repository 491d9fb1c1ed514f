/* Goal: say what a thread did at each moment, with no privilege and so with no record of context switches.
 *
 * Method: time accounting between readings of the thread's usage (its CPU time and its counts of context switches). The
 * agent takes a reading at both ends of every wrapped call, unless it took one under 0.2 ms before, and at every CPU
 * sample. So between two readings lies one long wait or one long run, never both.
 *
 *     readings        |           |              |                |                    |
 *     wrapped calls               [ mutex        ]
 *     /proc samples                                                        [ read ]
 *     CPU time, ms         4             0              1 of 6            1 of 8
 *     blocks               0             1                0                 1
 *     states          [   cpu     ][   mutex     ][preempted][cpu][cpu][      io       ]
 *
 * Time off the CPU with no block was preemption. A block outside any wrapped call is explained by the recorder's /proc
 * samples, or else is unknown (unwrapped_states.c). Where perf is allowed, its off-CPU events place each block exactly.
 */
#include "analysis/graph/states.h"

#include "analysis/graph/state_builder.h"
#include "analysis/graph/unwrapped_states.h"

/* How long a frame may run before the recorder first samples it. */
static const int64_t UNWATCHED_NS = 50 * MILLISECOND;

/* When the thread was seen to be awake, though it had not yet come back from the call; else the call's end. */
static int64_t seen_awake_ns(const struct state_builder *builder, const struct event *wait) {
    const struct event *blocked = longest_off_cpu(builder, wait->start_ns, wait->end_ns, false);
    const struct event *next = blocked ? blocked + 1 : NULL;
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    if (blocked && next < off_cpu_events->items + off_cpu_events->count && next->flags & THREAD_RUNNABLE &&
        next->start_ns == blocked->end_ns && wait->end_ns - next->start_ns > RESOLUTION_NS &&
        wait->end_ns - next->end_ns < RESOLUTION_NS)
        return next->start_ns;

    const event_array *proc_samples = &builder->thread->by_type[EVENT_PROC_SAMPLE];
    size_t index = first_ending_after(proc_samples, max_ns(wait->start_ns, wait->end_ns - 3 * PROC_SAMPLE_NS));
    for (; index < proc_samples->count && proc_samples->items[index].start_ns < wait->end_ns; index++) {
        const struct event *proc_sample = &proc_samples->items[index];
        if (proc_sample->flags & THREAD_RUNNABLE &&
            wait->end_ns - max_ns(proc_sample->start_ns, wait->start_ns) > RESOLUTION_NS)
            return max_ns(proc_sample->start_ns, wait->start_ns);
    }
    return wait->end_ns;
}

static int64_t deadline_of(const struct event *wait) {
    int64_t value_ns = wait->wait_detail < (uint64_t)TIME_MAX ? (int64_t)wait->wait_detail : TIME_MAX;
    return wait->flags & JD_WAIT_ASKED       ? wait->start_ns + value_ns
           : wait->flags & JD_WAIT_OVERSLEPT ? wait->end_ns - value_ns
                                             : wait->end_ns;
}

static void add_blocked(struct state_builder *builder, int64_t end_ns, const struct event *wait) {
    struct state_interval interval = {.kind = kind_of_blocking(wait->wait, wait->flags & JD_WAIT_TIMED_OUT),
                                      .wait = wait->wait,
                                      .text = wait->text,
                                      .sync_object = wait->sync_object,
                                      .wait_start_ns = wait->start_ns,
                                      .event = wait};
    /* A release tells exactly when the thread was woken, so such a wait needs no /proc sample. */
    int64_t awake_ns = interval.kind == KIND_UNKNOWN ? end_ns : min_ns(end_ns, seen_awake_ns(builder, wait));
    if (interval.kind == KIND_SLEEP) {
        awake_ns = min_ns(end_ns, max_ns(awake_ns, deadline_of(wait)));
        builder_add_with_perf(builder, min_ns(awake_ns, deadline_of(wait)), interval);
        interval.kind = KIND_OVERSLEEP;
    }
    builder_add_with_perf(builder, awake_ns, interval);
    interval.kind = KIND_PREEMPTED;
    builder_add_with_perf(builder, end_ns, interval);
}

/* `cpu_ns` is the part of the usage's CPU time that fell inside the call. */
static void add_wait(struct state_builder *builder, int64_t end_ns, const struct event *wait, const struct event *usage,
                     int64_t cpu_ns) {
    bool never_blocked = usage && !usage->blocks && wait->wait != JD_WAIT_START;
    if (never_blocked && end_ns - builder->done_ns - cpu_ns < RESOLUTION_NS)
        cpu_ns = end_ns - builder->done_ns;
    if (usage && (never_blocked || cpu_ns > RESOLUTION_NS))
        builder_add(builder, min_ns(end_ns, builder->done_ns + cpu_ns),
                    (struct state_interval){.kind = kind_of_running(usage), .enclosing_call = wait});
    /* Without blocking, a thread may still have lost its CPU to the very thread that then released the object. */
    if (never_blocked)
        builder_add_with_perf(builder, end_ns,
                              (struct state_interval){.kind = KIND_PREEMPTED,
                                                      .wait = wait->wait,
                                                      .sync_object = wait->sync_object,
                                                      .wait_start_ns = wait->start_ns,
                                                      .event = wait});
    else
        add_blocked(builder, end_ns, wait);
}

static int64_t share_of(int64_t whole_ns, int64_t part_ns, int64_t of_ns) {
    return of_ns > 0 && part_ns > 0 ? min_ns(part_ns, (int64_t)((double)whole_ns * (double)part_ns / (double)of_ns))
                                    : 0;
}

/* Covers the time up to `end_ns`, which lies wholly inside `usage` or, if that is null, outside any. */
static void add_between_readings(struct state_builder *builder, int64_t end_ns, const struct event *usage) {
    const event_array *waits = &builder->thread->by_type[EVENT_WAIT];
    size_t first = first_ending_after(waits, builder->done_ns);
    size_t end = first;
    int64_t length_ns = end_ns - builder->done_ns;
    int64_t waiting_ns = 0;
    size_t blocking_waits = 0;
    for (int64_t from_ns = builder->done_ns;
         end < waits->count && waits->items[end].start_ns < end_ns && from_ns < end_ns; end++) {
        int64_t until_ns = min_ns(waits->items[end].end_ns, end_ns);
        waiting_ns += max_ns(0, until_ns - max_ns(waits->items[end].start_ns, from_ns));
        blocking_waits += waits->items[end].wait != JD_WAIT_WRITE;
        from_ns = until_ns;
    }
    int64_t cpu_ns = !usage ? 0 : usage->cpu_ns < (uint64_t)length_ns ? (int64_t)usage->cpu_ns : length_ns;
    int64_t running_ns = length_ns - waiting_ns;
    int64_t run_cpu_ns = min_ns(cpu_ns, running_ns);

    for (size_t index = first; index <= end; index++) {
        const struct event *wait = index < end ? &waits->items[index] : NULL;
        int64_t until_ns = wait ? wait->start_ns : end_ns;
        if (until_ns > builder->done_ns && usage)
            add_measured_states(builder, until_ns, usage, share_of(run_cpu_ns, until_ns - builder->done_ns, running_ns),
                                blocking_waits);
        else if (until_ns > builder->done_ns)
            add_unmeasured_states(builder, until_ns);
        if (wait) {
            until_ns = min_ns(wait->end_ns, end_ns);
            add_wait(builder, until_ns, wait, usage,
                     share_of(cpu_ns - run_cpu_ns, until_ns - builder->done_ns, waiting_ns));
        }
    }
}

/* The recorder looks for the file only once the frame is overdue, and so may have missed the first faults. */
static void name_faulted_file(struct state_builder *builder, size_t first_interval, const struct event *usage) {
    const event_array *files = &builder->thread->by_type[EVENT_FAULTED_FILE];
    size_t found = first_ending_after(files, usage->start_ns);
    if (found == files->count || files->items[found].start_ns > usage->end_ns + UNWATCHED_NS)
        return;
    for (size_t index = first_interval; index < builder->intervals->count; index++) {
        struct state_interval *interval = &builder->intervals->items[index];
        if (interval->kind == KIND_FAULTS && !interval->enclosing_call)
            interval->text = files->items[found].text;
    }
}

/* Faults stretch the time between two CPU samples. Where a series of faults begins or ends, only one of the two samples
 * was taken inside the series, and the waits for pages get that sample's stack. With no sample inside, they get none.
 */
static void place_faults(struct state_builder *builder, size_t first_interval, const struct event *usage) {
    const event_array *usages = &builder->thread->by_type[EVENT_USAGE];
    const event_array *samples = &builder->thread->by_type[EVENT_SAMPLE];
    bool faulted_before = usage > usages->items && usage[-1].major_faults;
    bool faults_after = usage + 1 < usages->items + usages->count && usage[1].major_faults;
    int64_t inside_ns = faulted_before ? usage->start_ns : usage->end_ns;
    size_t found = first_ending_after(samples, inside_ns - RESOLUTION_NS);
    if (faulted_before && faults_after)
        return;
    bool is_sampled = (faulted_before || faults_after) && found < samples->count &&
                      samples->items[found].wait == JD_WAIT_NONE &&
                      samples->items[found].end_ns <= inside_ns + RESOLUTION_NS;
    for (size_t index = first_interval; index < builder->intervals->count; index++) {
        struct state_interval *interval = &builder->intervals->items[index];
        if (interval->kind != KIND_FAULTS || interval->event)
            continue;
        if (is_sampled)
            interval->stack = samples->items[found].stack;
        else if (interval->activity == ACTIVITY_BLOCKED || usage->major_faults >= FEWEST_MAJOR_FAULTS)
            interval->event = usage; /* which keeps the nearest sample's stack away */
    }
}

void find_states(interval_array *intervals, const struct thread_events *thread, int64_t start_ns, int64_t end_ns) {
    const event_array *usages = &thread->by_type[EVENT_USAGE];
    size_t index = first_ending_after(usages, start_ns);
    struct state_builder builder = {intervals, thread, start_ns, end_ns, .done_ns = start_ns};
    if (index < usages->count)
        builder.done_ns = min_ns(start_ns, usages->items[index].start_ns);
    for (; index < usages->count && usages->items[index].start_ns < end_ns && builder.done_ns < end_ns; index++) {
        const struct event *usage = &usages->items[index];
        if (usage->start_ns > builder.done_ns)
            add_between_readings(&builder, usage->start_ns, NULL);
        size_t first = intervals->count;
        if (usage->end_ns > builder.done_ns)
            add_between_readings(&builder, usage->end_ns, usage);
        if (usage->major_faults) {
            name_faulted_file(&builder, first, usage);
            place_faults(&builder, first, usage);
        }
    }
    if (end_ns > builder.done_ns)
        add_between_readings(&builder, end_ns, NULL);
}
