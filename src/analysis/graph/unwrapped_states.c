#include "analysis/graph/unwrapped_states.h"

/* A thread that keeps running is sampled more often than this, at the usual rate. */
static const int64_t SAMPLE_GAP_NS = 10 * MILLISECOND;
static const int64_t FAR_OUTSIDE_NS = 100 * MILLISECOND;

enum { MAX_PROC_SAMPLES = 32, FEW_BLOCKS = 6 };

/* `usage` may be null. */
static struct state_interval unexplained_block(const struct event *usage) {
    return (struct state_interval){.kind = usage && usage->major_faults ? KIND_FAULTS : KIND_UNKNOWN, ACTIVITY_BLOCKED};
}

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
static void gather_proc_samples(const struct state_builder *builder, int64_t end_ns, int64_t cpu_ns,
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
static int64_t add_before_blocks(struct state_builder *builder, int64_t end_ns, const struct event *usage,
                                 int64_t cpu_ns, size_t waits) {
    struct proc_samples proc_samples;
    gather_proc_samples(builder, end_ns, cpu_ns, &proc_samples);
    if (!proc_samples.blocks || !usage->preemptions)
        return cpu_ns;
    bool is_known = proc_samples.unblocked_ns && usage->blocks <= proc_samples.blocks + waits;
    bool is_one_sleep = proc_samples.blocks == 1 && proc_samples.first_block->wait == JD_WAIT_SLEEP;
    int64_t until_ns = proc_samples.unblocked_ns ? proc_samples.unblocked_ns : proc_samples.first_block->start_ns;
    if ((!is_known && !is_one_sleep) || until_ns - builder->done_ns <= cpu_ns)
        return cpu_ns;
    builder_add_kind(builder, until_ns - cpu_ns, is_known ? KIND_PREEMPTED : KIND_UNKNOWN);
    builder_add_kind(builder, until_ns, kind_of_running(usage));
    return 0;
}

/* Time off the CPU in calls that no wrapper sees. It is shared among the states that the recorder saw. */
static void add_unwrapped(struct state_builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                          size_t waits) {
    int64_t off_ns = end_ns - builder->done_ns - cpu_ns;
    struct proc_samples proc_samples;
    gather_proc_samples(builder, end_ns, cpu_ns, &proc_samples);
    if (!proc_samples.last_blocked_ns) {
        /* Unless its wrapped waits account for every block, only what was seen runnable is known to be that. */
        int64_t preempted_ns = usage->blocks <= waits ? off_ns : min_ns(off_ns, (int64_t)proc_samples.total);
        preempted_ns = usage->preemptions ? preempted_ns : 0;
        builder_add(builder, end_ns - cpu_ns - preempted_ns, unexplained_block(usage));
        builder_add_kind(builder, end_ns - cpu_ns, KIND_PREEMPTED);
    } else {
        int64_t blocked_until_ns =
            clamp_ns(proc_samples.last_blocked_ns + PROC_SAMPLE_NS, builder->done_ns + off_ns, end_ns);
        int64_t blocked_from_ns = blocked_until_ns - off_ns;
        builder_add_kind(builder, blocked_from_ns, kind_of_running(usage));
        double weight = 0;
        for (size_t index = 0; index < proc_samples.count; index++) {
            struct state_interval interval = interval_of_proc_sample(proc_samples.events[index]);
            weight += proc_samples.weights[index];
            interval.wait_start_ns = builder->done_ns;
            int64_t until_ns = blocked_from_ns + (int64_t)((double)off_ns * weight / proc_samples.total);
            builder_add(builder, index + 1 < proc_samples.count ? min_ns(until_ns, blocked_until_ns) : blocked_until_ns,
                        interval);
        }
    }
    builder_add_kind(builder, end_ns, kind_of_running(usage));
}

/* What a /proc sample saw of one block. Without a /proc sample, the kernel may still tell who ended it. `usage` may be
 * null. */
static struct state_interval interval_of_block(const struct state_builder *builder, const struct event *off_cpu,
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

static void add_off_cpu(struct state_builder *builder, int64_t end_ns, const struct event *off_cpu,
                        const struct event *usage) {
    builder_add_with_perf(builder, min_ns(off_cpu->end_ns, end_ns),
                          off_cpu->flags & THREAD_RUNNABLE ? (struct state_interval){.kind = KIND_PREEMPTED}
                                                           : interval_of_block(builder, off_cpu, usage));
}

/* Returns false if perf's switches do not account for the time off the CPU: some were lost, or a hypervisor took it. */
static bool add_switched(struct state_builder *builder, int64_t end_ns, const struct event *usage, int64_t off_ns) {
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
        builder_add_kind(builder, off_cpu->start_ns, kind_of_running(usage));
        add_off_cpu(builder, end_ns, off_cpu, usage);
    }
    builder_add_kind(builder, end_ns, kind_of_running(usage));
    return true;
}

/* Adds the blocks that /proc samples found, and leaves the rest of the time without a state. */
static void add_proc_samples(struct state_builder *builder, int64_t end_ns) {
    const event_array *proc_samples = &builder->thread->by_type[EVENT_PROC_SAMPLE];
    for (size_t index = first_ending_after(proc_samples, builder->done_ns);
         index < proc_samples->count && proc_samples->items[index].start_ns < end_ns && builder->done_ns < end_ns;
         index++) {
        const struct event *proc_sample = &proc_samples->items[index];
        if (proc_sample->flags & THREAD_RUNNABLE)
            continue;
        struct state_interval interval = interval_of_proc_sample(proc_sample);
        interval.wait_start_ns = builder->done_ns = max_ns(builder->done_ns, proc_sample->start_ns);
        builder_add(builder, min_ns(proc_sample->end_ns, end_ns), interval);
    }
    builder->done_ns = max_ns(builder->done_ns, end_ns);
}

/* A CPU sample, and each end of an off-CPU event, is a moment at which the thread had a CPU. It ran between two that
 * are close.
 */
static void add_traced(struct state_builder *builder, int64_t end_ns) {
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
            builder_add_kind(builder, min_ns(moment_ns, end_ns), KIND_CPU);
        else
            add_proc_samples(builder, min_ns(moment_ns, end_ns));
        if (!is_sample)
            add_off_cpu(builder, end_ns, off_cpu, NULL);
        on_cpu_ns = max_ns(on_cpu_ns, is_sample ? sample->end_ns : off_cpu->end_ns);
        ++*(is_sample ? &next_sample : &next_off_cpu);
    }
    add_proc_samples(builder, end_ns);
}

void add_unmeasured_states(struct state_builder *builder, int64_t end_ns) {
    if (end_ns - builder->done_ns < 2 * RESOLUTION_NS && builder->intervals->count &&
        ARRAY_LAST(*builder->intervals).end_ns == builder->done_ns)
        builder_add_kind(builder, end_ns, KIND_CPU); /* too soon after a reading for another, and it made no call */
    else
        add_traced(builder, end_ns);
}

/* Totals of a far longer time than the frame do not tell what fell inside it, and perf does. */
static bool is_better_traced(const struct state_builder *builder, int64_t end_ns) {
    const event_array *off_cpu_events = &builder->thread->by_type[EVENT_OFF_CPU];
    return off_cpu_events->count &&
           (builder->start_ns - builder->done_ns > FAR_OUTSIDE_NS || end_ns - builder->end_ns > FAR_OUTSIDE_NS);
}

void add_measured_states(struct state_builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                         size_t waits) {
    int64_t off_ns = end_ns - builder->done_ns - cpu_ns;
    if (off_ns < RESOLUTION_NS) {
        builder_add_kind(builder, end_ns, kind_of_running(usage));
    } else if (add_switched(builder, end_ns, usage, off_ns)) {
        return;
    } else if (is_better_traced(builder, end_ns)) {
        builder->done_ns = clamp_ns(builder->start_ns, builder->done_ns, end_ns);
        add_traced(builder, clamp_ns(builder->end_ns, builder->done_ns, end_ns));
        builder->done_ns = end_ns;
    } else if (!usage->blocks) {
        builder_add_kind(builder, end_ns - cpu_ns, KIND_PREEMPTED);
        builder_add_kind(builder, end_ns, kind_of_running(usage));
    } else {
        add_unwrapped(builder, end_ns, usage, add_before_blocks(builder, end_ns, usage, cpu_ns, waits), waits);
    }
}
