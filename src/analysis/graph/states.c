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
 * samples, or else is unknown. Where perf is allowed, its off-CPU events place each block exactly. */
#include "analysis/graph/states.h"

#include "base/units.h"

/* Less time off the CPU than this cannot be told from the error of a reading. */
static const int64_t RESOLUTION_NS = 250 * MICROSECOND;
/* How long the state that one /proc sample found is taken to have lasted. */
static const int64_t PROC_SAMPLE_NS = 2 * MILLISECOND;
/* A thread that keeps running is sampled more often than this, at the usual rate. */
static const int64_t SAMPLE_GAP_NS = 10 * MILLISECOND;
/* How long a frame may run before the recorder first samples it. */
static const int64_t UNWATCHED_NS = 50 * MILLISECOND;
static const int64_t FAR_OUTSIDE_NS = 100 * MILLISECOND;

enum {
    FAULTS_PER_CPU_MS = 100,
    MAJOR_FAULTS_PER_CPU_MS = 5,
    FEWEST_FAULTS = 20,
    FEWEST_MAJOR_FAULTS = 4,
    MAX_PROC_SAMPLES = 32,
    FEW_BLOCKS = 6
};

struct builder {
    interval_array *intervals;
    const struct thread_events *thread;
    int64_t start_ns, end_ns; /* the time that was asked for */
    int64_t done_ns;
};

/* Adds `interval` from where the last one ended up to `end_ns`. */
static void add(struct builder *builder, int64_t end_ns, struct state_interval interval) {
    if (end_ns <= builder->done_ns)
        return;
    if (interval.kind == KIND_PREEMPTED)
        interval.activity = ACTIVITY_RUNNABLE;
    else if (!kind_is_active(interval.kind) || interval.event)
        interval.activity = ACTIVITY_BLOCKED;
    interval.start_ns = builder->done_ns;
    interval.end_ns = builder->done_ns = end_ns;
    ARRAY_PUSH(*builder->intervals, interval);
}

static void add_kind(struct builder *builder, int64_t end_ns, enum kind kind) {
    add(builder, end_ns, (struct state_interval){.kind = kind});
}

static enum kind kind_of_blocking(enum jd_wait wait, bool timed_out) {
    switch (jd_wait_class_of(wait)) {
    case JD_ENDED_BY_UNLOCK:
    case JD_ENDED_BY_THREAD:
        return timed_out ? KIND_TIMEOUT : KIND_UNKNOWN;
    case JD_ENDED_BY_TIMER:
        return KIND_SLEEP;
    case JD_ENDED_BY_IO:
        return KIND_IO;
    case JD_ENDED_BY_EXIT:
        return KIND_CHILD;
    case JD_ENDED_BY_DRIVER:
        return KIND_PRESENT;
    case JD_ENDED_BY_UNKNOWN:
        break;
    }
    return KIND_UNKNOWN;
}

static enum kind kind_of_running(const struct event *usage) {
    uint64_t faults = usage->minor_faults;
    bool mostly_faults = faults >= FEWEST_FAULTS && faults * MILLISECOND / FAULTS_PER_CPU_MS >= usage->cpu_ns;
    /* Starting a read and being woken from it takes some tens of microseconds of CPU time. */
    uint64_t major = usage->major_faults;
    mostly_faults |= major >= FEWEST_MAJOR_FAULTS && major * MILLISECOND / MAJOR_FAULTS_PER_CPU_MS >= usage->cpu_ns;
    return mostly_faults ? KIND_FAULTS : KIND_CPU;
}

/* `usage` may be null. */
static struct state_interval unexplained_block(const struct event *usage) {
    return (struct state_interval){.kind = usage && usage->major_faults ? KIND_FAULTS : KIND_UNKNOWN, ACTIVITY_BLOCKED};
}

/* ---- What perf adds ---- */

/* The longest time off the CPU of that sort that overlaps the two times, or null. */
static const struct event *longest_off_cpu(const struct builder *builder, int64_t start_ns, int64_t end_ns,
                                           bool runnable) {
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    const struct event *longest = NULL;
    for (size_t index = first_ending_after(off_cpu_events, start_ns);
         index < off_cpu_events->count && off_cpu_events->items[index].start_ns < end_ns; index++) {
        const struct event *off_cpu = &off_cpu_events->items[index];
        if (!(off_cpu->flags & THREAD_RUNNABLE) != runnable &&
            (!longest || off_cpu->end_ns - off_cpu->start_ns > longest->end_ns - longest->start_ns))
            longest = off_cpu;
    }
    return longest;
}

static void add_with_perf(struct builder *builder, int64_t end_ns, struct state_interval interval) {
    const struct event *off_cpu = longest_off_cpu(builder, builder->done_ns, end_ns, interval.kind == KIND_PREEMPTED);
    if (interval.kind == KIND_PREEMPTED) {
        interval.text = off_cpu ? off_cpu->text : NULL;
    } else if (off_cpu) {
        interval.off_cpu = off_cpu;
        interval.kernel_stack = off_cpu->stack;
    }
    add(builder, end_ns, interval);
}

/* ---- Inside a wrapped call ---- */

/* When the thread was seen to be awake, though it had not yet come back from the call; else the call's end. */
static int64_t seen_awake_ns(const struct builder *builder, const struct event *wait) {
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

static void add_blocked(struct builder *builder, int64_t end_ns, const struct event *wait) {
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
        add_with_perf(builder, min_ns(awake_ns, deadline_of(wait)), interval);
        interval.kind = KIND_OVERSLEEP;
    }
    add_with_perf(builder, awake_ns, interval);
    interval.kind = KIND_PREEMPTED;
    add_with_perf(builder, end_ns, interval);
}

/* `cpu_ns` is the part of the usage's CPU time that fell inside the call. */
static void add_wait(struct builder *builder, int64_t end_ns, const struct event *wait, const struct event *usage,
                     int64_t cpu_ns) {
    bool never_blocked = usage && !usage->blocks && wait->wait != JD_WAIT_START;
    if (never_blocked && end_ns - builder->done_ns - cpu_ns < RESOLUTION_NS)
        cpu_ns = end_ns - builder->done_ns;
    if (usage && (never_blocked || cpu_ns > RESOLUTION_NS))
        add(builder, min_ns(end_ns, builder->done_ns + cpu_ns),
            (struct state_interval){.kind = kind_of_running(usage), .enclosing_call = wait});
    /* Without blocking, a thread may still have lost its CPU to the very thread that then released the object. */
    if (never_blocked)
        add_with_perf(builder, end_ns,
                      (struct state_interval){.kind = KIND_PREEMPTED,
                                              .wait = wait->wait,
                                              .sync_object = wait->sync_object,
                                              .wait_start_ns = wait->start_ns,
                                              .event = wait});
    else
        add_blocked(builder, end_ns, wait);
}

/* ---- Outside any wrapped call ---- */

static struct state_interval interval_of_proc_sample(const struct event *proc_sample) {
    enum kind kind = proc_sample->flags & THREAD_RUNNABLE         ? KIND_PREEMPTED
                     : proc_sample->wait == JD_WAIT_ADDRESS_SPACE ? KIND_IO
                     : proc_sample->flags & THREAD_FAULTING       ? KIND_FAULTS
                                                                  : kind_of_blocking(proc_sample->wait, false);
    return (struct state_interval){.kind = kind,
                                   .wait = proc_sample->wait,
                                   .stack = proc_sample->stack,
                                   .text = proc_sample->text,
                                   .sync_object = proc_sample->sync_object,
                                   .event = proc_sample};
}

struct proc_samples {
    const struct event *events[MAX_PROC_SAMPLES];
    double weights[MAX_PROC_SAMPLES], total;
    size_t count, blocks;
    const struct event *first_block;
    int64_t last_blocked_ns;
    int64_t unblocked_ns; /* when it was last seen runnable before the first of those blocks; or 0 */
};

/* A thread that was seen runnable was only off the CPU for what its own CPU time leaves of that. */
static void gather_proc_samples(const struct builder *builder, int64_t end_ns, int64_t cpu_ns,
                                struct proc_samples *proc_samples) {
    const event_array *all = &builder->thread->by_type[EVENT_PROC_SAMPLE];
    *proc_samples = (struct proc_samples){.count = 0};
    for (size_t index = first_ending_after(all, builder->done_ns - 1);
         index < all->count && all->items[index].start_ns <= end_ns && proc_samples->count < MAX_PROC_SAMPLES;
         index++) {
        const struct event *proc_sample = &all->items[index];
        int64_t seen_ns = min_ns(proc_sample->end_ns, end_ns) - max_ns(proc_sample->start_ns, builder->done_ns);
        if (proc_sample->flags & THREAD_RUNNABLE) {
            int64_t running_ns = min_ns(seen_ns, cpu_ns);
            cpu_ns -= running_ns;
            seen_ns -= running_ns;
            proc_samples->unblocked_ns =
                proc_samples->blocks ? proc_samples->unblocked_ns : min_ns(proc_sample->end_ns, end_ns);
        } else {
            proc_samples->first_block = proc_samples->blocks++ ? proc_samples->first_block : proc_sample;
            proc_samples->last_blocked_ns = min_ns(proc_sample->end_ns, end_ns);
            seen_ns = max_ns(seen_ns, 0) + PROC_SAMPLE_NS;
        }
        if (seen_ns > 0) {
            proc_samples->events[proc_samples->count] = proc_sample;
            proc_samples->total += proc_samples->weights[proc_samples->count++] = (double)seen_ns;
        }
    }
}

/* Of a thread that was both preempted and blocked: if every block was seen, then its time off the CPU up to a /proc
 * sample that found it runnable was preemption. Otherwise that time may have been either, and a sleep is too often the
 * limiter to be charged with it. Adds that time, and returns the CPU time that is left for the rest. */
static int64_t add_before_blocks(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                                 size_t waits) {
    struct proc_samples proc_samples;
    gather_proc_samples(builder, end_ns, cpu_ns, &proc_samples);
    if (!proc_samples.blocks || !usage->preemptions)
        return cpu_ns;
    bool is_known = proc_samples.unblocked_ns && usage->blocks <= proc_samples.blocks + waits;
    bool is_one_sleep = proc_samples.blocks == 1 && proc_samples.first_block->wait == JD_WAIT_SLEEP;
    int64_t until_ns = proc_samples.unblocked_ns ? proc_samples.unblocked_ns : proc_samples.first_block->start_ns;
    if ((!is_known && !is_one_sleep) || until_ns - builder->done_ns <= cpu_ns)
        return cpu_ns;
    add_kind(builder, until_ns - cpu_ns, is_known ? KIND_PREEMPTED : KIND_UNKNOWN);
    add_kind(builder, until_ns, kind_of_running(usage));
    return 0;
}

/* Time off the CPU in calls that no wrapper sees. It is shared among the states that the recorder saw. */
static void add_unwrapped(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                          size_t waits) {
    int64_t off_ns = end_ns - builder->done_ns - cpu_ns;
    struct proc_samples proc_samples;
    gather_proc_samples(builder, end_ns, cpu_ns, &proc_samples);
    if (!proc_samples.last_blocked_ns) {
        /* Unless its wrapped waits account for every block, only what was seen runnable is known to be that. */
        int64_t preempted_ns = usage->blocks <= waits ? off_ns : min_ns(off_ns, (int64_t)proc_samples.total);
        preempted_ns = usage->preemptions ? preempted_ns : 0;
        add(builder, end_ns - cpu_ns - preempted_ns, unexplained_block(usage));
        add_kind(builder, end_ns - cpu_ns, KIND_PREEMPTED);
    } else {
        int64_t blocked_until_ns =
            clamp_ns(proc_samples.last_blocked_ns + PROC_SAMPLE_NS, builder->done_ns + off_ns, end_ns);
        int64_t blocked_from_ns = blocked_until_ns - off_ns;
        add_kind(builder, blocked_from_ns, kind_of_running(usage));
        double weight = 0;
        for (size_t index = 0; index < proc_samples.count; index++) {
            struct state_interval interval = interval_of_proc_sample(proc_samples.events[index]);
            weight += proc_samples.weights[index];
            interval.wait_start_ns = builder->done_ns;
            int64_t until_ns = blocked_from_ns + (int64_t)((double)off_ns * weight / proc_samples.total);
            add(builder, index + 1 < proc_samples.count ? min_ns(until_ns, blocked_until_ns) : blocked_until_ns,
                interval);
        }
    }
    add_kind(builder, end_ns, kind_of_running(usage));
}

/* What a /proc sample saw of one block. Without a /proc sample, the kernel may still tell who ended it. `usage` may be
 * null. */
static struct state_interval interval_of_block(const struct builder *builder, const struct event *off_cpu,
                                               const struct event *usage) {
    const event_array *proc_samples = &builder->thread->by_type[EVENT_PROC_SAMPLE];
    size_t index = first_ending_after(proc_samples, off_cpu->start_ns);
    while (index < proc_samples->count && proc_samples->items[index].flags & THREAD_RUNNABLE &&
           proc_samples->items[index].start_ns < off_cpu->end_ns)
        index++;
    struct state_interval interval = unexplained_block(usage);
    if (index < proc_samples->count && proc_samples->items[index].start_ns < off_cpu->end_ns)
        interval = interval_of_proc_sample(&proc_samples->items[index]);
    interval.wait_start_ns = off_cpu->start_ns;
    return interval;
}

static void add_off_cpu(struct builder *builder, int64_t end_ns, const struct event *off_cpu,
                        const struct event *usage) {
    add_with_perf(builder, min_ns(off_cpu->end_ns, end_ns),
                  off_cpu->flags & THREAD_RUNNABLE ? (struct state_interval){.kind = KIND_PREEMPTED}
                                                   : interval_of_block(builder, off_cpu, usage));
}

/* Returns false if perf's switches do not account for the time off the CPU: some were lost, or a hypervisor took it. */
static bool add_switched(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t off_ns) {
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    size_t first = first_ending_after(off_cpu_events, builder->done_ns);
    size_t end = first;
    size_t blocks = 0;
    int64_t traced_off_ns = 0;
    for (; end < off_cpu_events->count && off_cpu_events->items[end].start_ns < end_ns && traced_off_ns < TIME_MAX;
         end++) {
        traced_off_ns += overlap_ns(off_cpu_events->items[end].start_ns, off_cpu_events->items[end].end_ns,
                                    builder->done_ns, end_ns);
        blocks += !(off_cpu_events->items[end].flags & THREAD_RUNNABLE);
    }
    /* /proc samples catch few of many short blocks, and are better taken as samples of them all. */
    if (traced_off_ns < off_ns / 4 * 3 || blocks > FEW_BLOCKS)
        return false;
    for (size_t index = first; index < end; index++) {
        const struct event *off_cpu = &off_cpu_events->items[index];
        add_kind(builder, off_cpu->start_ns, kind_of_running(usage));
        add_off_cpu(builder, end_ns, off_cpu, usage);
    }
    add_kind(builder, end_ns, kind_of_running(usage));
    return true;
}

/* Adds the blocks that /proc samples found, and leaves the rest of the time without a state. */
static void add_proc_samples(struct builder *builder, int64_t end_ns) {
    const event_array *proc_samples = &builder->thread->by_type[EVENT_PROC_SAMPLE];
    for (size_t index = first_ending_after(proc_samples, builder->done_ns);
         index < proc_samples->count && proc_samples->items[index].start_ns < end_ns && builder->done_ns < end_ns;
         index++) {
        const struct event *proc_sample = &proc_samples->items[index];
        if (proc_sample->flags & THREAD_RUNNABLE)
            continue;
        struct state_interval interval = interval_of_proc_sample(proc_sample);
        interval.wait_start_ns = builder->done_ns = max_ns(builder->done_ns, proc_sample->start_ns);
        add(builder, min_ns(proc_sample->end_ns, end_ns), interval);
    }
    builder->done_ns = max_ns(builder->done_ns, end_ns);
}

/* A CPU sample, and each end of an off-CPU event, is a moment at which the thread had a CPU. It ran between two that
 * are close.
 */
static void add_traced(struct builder *builder, int64_t end_ns) {
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    const event_array *samples = &builder->thread->by_type[EVENT_SAMPLE];
    size_t next_off_cpu = first_ending_after(off_cpu_events, builder->done_ns - SAMPLE_GAP_NS);
    size_t next_sample = first_ending_after(samples, builder->done_ns - SAMPLE_GAP_NS);
    for (int64_t on_cpu_ns = -SAMPLE_GAP_NS; builder->done_ns < end_ns;) {
        while (next_sample < samples->count && samples->items[next_sample].wait != JD_WAIT_NONE &&
               samples->items[next_sample].end_ns < end_ns + SAMPLE_GAP_NS)
            next_sample++;
        const struct event *sample = next_sample < samples->count && samples->items[next_sample].wait == JD_WAIT_NONE
                                         ? &samples->items[next_sample]
                                         : NULL;
        const struct event *off_cpu =
            next_off_cpu < off_cpu_events->count ? &off_cpu_events->items[next_off_cpu] : NULL;
        bool is_sample = sample && (!off_cpu || sample->end_ns <= off_cpu->start_ns);
        if (!is_sample && !off_cpu)
            break;
        int64_t moment_ns = is_sample ? sample->end_ns : off_cpu->start_ns;
        if (moment_ns - on_cpu_ns < SAMPLE_GAP_NS)
            add_kind(builder, min_ns(moment_ns, end_ns), KIND_CPU);
        else
            add_proc_samples(builder, min_ns(moment_ns, end_ns));
        if (!is_sample)
            add_off_cpu(builder, end_ns, off_cpu, NULL);
        on_cpu_ns = max_ns(on_cpu_ns, is_sample ? sample->end_ns : off_cpu->end_ns);
        ++*(is_sample ? &next_sample : &next_off_cpu);
    }
    add_proc_samples(builder, end_ns);
}

/* There is no usage while a thread is still blocked, where records were lost, or, with perf, while it makes no wrapped
 * call, as an OpenMP worker never does. */
static void add_unmeasured(struct builder *builder, int64_t end_ns) {
    if (end_ns - builder->done_ns < 2 * RESOLUTION_NS && builder->intervals->count &&
        ARRAY_LAST(*builder->intervals).end_ns == builder->done_ns)
        add_kind(builder, end_ns, KIND_CPU); /* too soon after a reading for another, and it made no call */
    else
        add_traced(builder, end_ns);
}

/* Totals of a far longer time than the frame do not tell what fell inside it, and perf does. */
static bool is_better_traced(const struct builder *builder, int64_t end_ns) {
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    return off_cpu_events->count &&
           (builder->start_ns - builder->done_ns > FAR_OUTSIDE_NS || end_ns - builder->end_ns > FAR_OUTSIDE_NS);
}

static void add_run(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns, size_t waits) {
    int64_t off_ns = end_ns - builder->done_ns - cpu_ns;
    if (off_ns < RESOLUTION_NS) {
        add_kind(builder, end_ns, kind_of_running(usage));
    } else if (add_switched(builder, end_ns, usage, off_ns)) {
        return;
    } else if (is_better_traced(builder, end_ns)) {
        builder->done_ns = clamp_ns(builder->start_ns, builder->done_ns, end_ns);
        add_traced(builder, clamp_ns(builder->end_ns, builder->done_ns, end_ns));
        builder->done_ns = end_ns;
    } else if (!usage->blocks) {
        add_kind(builder, end_ns - cpu_ns, KIND_PREEMPTED);
        add_kind(builder, end_ns, kind_of_running(usage));
    } else {
        add_unwrapped(builder, end_ns, usage, add_before_blocks(builder, end_ns, usage, cpu_ns, waits), waits);
    }
}

static int64_t share_of(int64_t whole_ns, int64_t part_ns, int64_t of_ns) {
    return of_ns > 0 && part_ns > 0 ? min_ns(part_ns, (int64_t)((double)whole_ns * (double)part_ns / (double)of_ns))
                                    : 0;
}

/* Covers the time up to `end_ns`, which lies wholly inside `usage` or, if that is null, outside any. */
static void add_between_readings(struct builder *builder, int64_t end_ns, const struct event *usage) {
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
            add_run(builder, until_ns, usage, share_of(run_cpu_ns, until_ns - builder->done_ns, running_ns),
                    blocking_waits);
        else if (until_ns > builder->done_ns)
            add_unmeasured(builder, until_ns);
        if (wait) {
            until_ns = min_ns(wait->end_ns, end_ns);
            add_wait(builder, until_ns, wait, usage,
                     share_of(cpu_ns - run_cpu_ns, until_ns - builder->done_ns, waiting_ns));
        }
    }
}

/* The recorder looks for the file only once the frame is overdue, and so may have missed the first faults. */
static void name_faulted_file(struct builder *builder, size_t first_interval, const struct event *usage) {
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
static void place_faults(struct builder *builder, size_t first_interval, const struct event *usage) {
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
    struct builder builder = {intervals, thread, start_ns, end_ns, .done_ns = start_ns};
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
