/* The agent reads a thread's usage at both ends of every wrapped call, unless it did so under 0.2 ms before, and at
 * every sample. So between two readings lies one long wait or one long run, never both. The usage says how much of it
 * was on a CPU and whether the thread ever blocked; what the recorder saw from outside explains the rest. */
#include "analysis/graph/states.h"

#include "analysis/graph/overlay.h"
#include "base/units.h"

/* Less time off the CPU than this cannot be told from the error of a reading. */
static const int64_t RESOLUTION_NS = 250 * MICROSECOND;
/* How long the state that one look found is taken to have lasted. */
static const int64_t LOOK_NS = 2 * MILLISECOND;
/* A thread that keeps running is sampled more often than this, at the usual rate. */
static const int64_t SAMPLE_GAP_NS = 10 * MILLISECOND;
static const int64_t FAR_OUTSIDE_NS = 100 * MILLISECOND;

enum { FAULTS_PER_CPU_MS = 100, FEWEST_FAULTS = 20, MAX_LOOKS = 32, FEW_BLOCKS = 6 };

struct builder {
    interval_array *intervals;
    const struct thread_line *thread;
    int64_t start_ns, end_ns; /* the time that was asked for */
    int64_t done_ns;
};

/* Adds `interval` from where the last one ended up to `end_ns`. */
static void add(struct builder *builder, int64_t end_ns, struct state_interval interval) {
    if (end_ns <= builder->done_ns)
        return;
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
    return mostly_faults ? KIND_FAULTS : KIND_CPU;
}

/* ---- What perf adds ---- */

/* The longest time off the CPU of that sort that overlaps the two times, or null. */
static const struct event *longest_absence(const struct builder *builder, int64_t start_ns, int64_t end_ns,
                                           bool runnable) {
    const event_array *absences = &builder->thread->events[EVENT_OFF_CPU];
    const struct event *longest = NULL;
    for (size_t index = first_ending_after(absences, start_ns);
         index < absences->count && absences->items[index].start_ns < end_ns; index++) {
        const struct event *absence = &absences->items[index];
        if (!(absence->flags & THREAD_RUNNABLE) != runnable &&
            (!longest || absence->end_ns - absence->start_ns > longest->end_ns - longest->start_ns))
            longest = absence;
    }
    return longest;
}

static void add_absent(struct builder *builder, int64_t end_ns, struct state_interval interval) {
    const struct event *absence = longest_absence(builder, builder->done_ns, end_ns, interval.kind == KIND_PREEMPTED);
    if (interval.kind == KIND_PREEMPTED) {
        interval.text = absence ? absence->text : NULL;
    } else if (absence) {
        interval.absence = absence;
        interval.kernel_stack = absence->stack;
        interval.peer_pid =
            interval.kind == KIND_CHILD && interval.peer_pid ? interval.peer_pid : (uint32_t)absence->waker_pid;
    }
    add(builder, end_ns, interval);
}

/* ---- Inside a wrapped call ---- */

/* When the thread was seen to be awake, though it had not yet come back from the call; else the call's end. */
static int64_t seen_awake_ns(const struct builder *builder, const struct event *wait) {
    const struct event *blocked = longest_absence(builder, wait->start_ns, wait->end_ns, false);
    const struct event *next = blocked ? blocked + 1 : NULL;
    const event_array *absences = &builder->thread->events[EVENT_OFF_CPU];
    if (blocked && next < absences->items + absences->count && next->flags & THREAD_RUNNABLE &&
        next->start_ns == blocked->end_ns && wait->end_ns - next->start_ns > RESOLUTION_NS &&
        wait->end_ns - next->end_ns < RESOLUTION_NS)
        return next->start_ns;

    const event_array *looks = &builder->thread->events[EVENT_PROC_SAMPLE];
    size_t index = first_ending_after(looks, max_ns(wait->start_ns, wait->end_ns - 3 * LOOK_NS));
    for (; index < looks->count && looks->items[index].start_ns < wait->end_ns; index++) {
        const struct event *look = &looks->items[index];
        if (look->flags & THREAD_RUNNABLE && wait->end_ns - max_ns(look->start_ns, wait->start_ns) > RESOLUTION_NS)
            return max_ns(look->start_ns, wait->start_ns);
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
                                      .object = wait->sync_object,
                                      .peer_pid = wait->flags & JD_WAIT_FOR_PID ? (uint32_t)wait->child_pid : 0,
                                      .wait_start_ns = wait->start_ns,
                                      .event = wait};
    /* A release tells exactly when the thread was woken, so such a wait needs no look from outside. */
    int64_t awake_ns = interval.kind == KIND_UNKNOWN ? end_ns : min_ns(end_ns, seen_awake_ns(builder, wait));
    if (interval.kind == KIND_SLEEP) {
        awake_ns = min_ns(end_ns, max_ns(awake_ns, deadline_of(wait)));
        add_absent(builder, min_ns(awake_ns, deadline_of(wait)), interval);
        interval.kind = KIND_OVERSLEEP;
    }
    add_absent(builder, awake_ns, interval);
    interval.kind = KIND_PREEMPTED;
    add_absent(builder, end_ns, interval);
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
        add_absent(builder, end_ns,
                   (struct state_interval){.kind = KIND_PREEMPTED,
                                           .wait = wait->wait,
                                           .object = wait->sync_object,
                                           .wait_start_ns = wait->start_ns,
                                           .event = wait});
    else
        add_blocked(builder, end_ns, wait);
}

/* ---- Outside any ---- */

static struct state_interval interval_of_look(const struct event *look) {
    enum kind kind = look->flags & THREAD_RUNNABLE   ? KIND_PREEMPTED
                     : look->flags & THREAD_FAULTING ? KIND_FAULTS
                                                     : kind_of_blocking(look->wait, false);
    return (struct state_interval){.kind = kind,
                                   .wait = look->wait,
                                   .stack = look->stack,
                                   .text = look->text,
                                   .object = look->sync_object,
                                   .event = look};
}

struct looks {
    const struct event *events[MAX_LOOKS];
    double weights[MAX_LOOKS], total;
    size_t count, blocks;
    const struct event *first_block;
    int64_t last_blocked_ns;
    int64_t unblocked_ns; /* when it was last seen runnable before the first of those blocks; or 0 */
};

/* A thread that was seen runnable was only off the CPU for what its own CPU time leaves of that. */
static void gather_looks(const struct builder *builder, int64_t end_ns, int64_t cpu_ns, struct looks *looks) {
    const event_array *all = &builder->thread->events[EVENT_PROC_SAMPLE];
    *looks = (struct looks){.count = 0};
    for (size_t index = first_ending_after(all, builder->done_ns - 1);
         index < all->count && all->items[index].start_ns <= end_ns && looks->count < MAX_LOOKS; index++) {
        const struct event *look = &all->items[index];
        int64_t seen_ns = min_ns(look->end_ns, end_ns) - max_ns(look->start_ns, builder->done_ns);
        if (look->flags & THREAD_RUNNABLE) {
            int64_t running_ns = min_ns(seen_ns, cpu_ns);
            cpu_ns -= running_ns;
            seen_ns -= running_ns;
            looks->unblocked_ns = looks->blocks ? looks->unblocked_ns : min_ns(look->end_ns, end_ns);
        } else {
            looks->first_block = looks->blocks++ ? looks->first_block : look;
            looks->last_blocked_ns = min_ns(look->end_ns, end_ns);
            seen_ns = max_ns(seen_ns, 0) + LOOK_NS;
        }
        if (seen_ns > 0) {
            looks->events[looks->count] = look;
            looks->total += looks->weights[looks->count++] = (double)seen_ns;
        }
    }
}

/* Of a thread that was both preempted and blocked: if every block was seen, then its time off the CPU up to a look that
 * found it runnable was preemption. Otherwise that time may have been either, and a sleep is too often the limiter to
 * be charged with it. Adds that time, and returns the CPU time that is left for the rest. */
static int64_t add_before_blocks(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                                 size_t waits) {
    struct looks looks;
    gather_looks(builder, end_ns, cpu_ns, &looks);
    if (!looks.blocks || !usage->preemptions)
        return cpu_ns;
    bool is_known = looks.unblocked_ns && usage->blocks <= looks.blocks + waits;
    bool is_one_sleep = looks.blocks == 1 && looks.first_block->wait == JD_WAIT_SLEEP;
    int64_t until_ns = looks.unblocked_ns ? looks.unblocked_ns : looks.first_block->start_ns;
    if ((!is_known && !is_one_sleep) || until_ns - builder->done_ns <= cpu_ns)
        return cpu_ns;
    add_kind(builder, until_ns - cpu_ns, is_known ? KIND_PREEMPTED : KIND_UNKNOWN);
    add_kind(builder, until_ns, kind_of_running(usage));
    return 0;
}

/* Time off the CPU in calls that no wrapper sees. It is shared among the states that the recorder saw. */
static void add_hidden(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                       size_t waits) {
    int64_t off_ns = end_ns - builder->done_ns - cpu_ns;
    struct looks looks;
    gather_looks(builder, end_ns, cpu_ns, &looks);
    if (!looks.last_blocked_ns) {
        /* Unless its wrapped waits account for every block, only what was seen runnable is known to be that. */
        int64_t preempted_ns = usage->blocks <= waits ? off_ns : min_ns(off_ns, (int64_t)looks.total);
        preempted_ns = usage->preemptions ? preempted_ns : 0;
        add_kind(builder, end_ns - cpu_ns - preempted_ns, usage->major_faults ? KIND_FAULTS : KIND_UNKNOWN);
        add_kind(builder, end_ns - cpu_ns, KIND_PREEMPTED);
    } else {
        int64_t blocked_until_ns = clamp_ns(looks.last_blocked_ns + LOOK_NS, builder->done_ns + off_ns, end_ns);
        int64_t blocked_from_ns = blocked_until_ns - off_ns;
        add_kind(builder, blocked_from_ns, kind_of_running(usage));
        double weight = 0;
        for (size_t index = 0; index < looks.count; index++) {
            struct state_interval interval = interval_of_look(looks.events[index]);
            weight += looks.weights[index];
            interval.wait_start_ns = builder->done_ns;
            int64_t until_ns = blocked_from_ns + (int64_t)((double)off_ns * weight / looks.total);
            add(builder, index + 1 < looks.count ? min_ns(until_ns, blocked_until_ns) : blocked_until_ns, interval);
        }
    }
    add_kind(builder, end_ns, kind_of_running(usage));
}

static int64_t overlap_ns(const struct event *event, int64_t start_ns, int64_t end_ns) {
    return max_ns(0, min_ns(event->end_ns, end_ns) - max_ns(event->start_ns, start_ns));
}

/* What a look saw of one block. Without a look, the kernel may still tell who ended it. `usage` may be null. */
static struct state_interval interval_of_block(const struct builder *builder, const struct event *absence,
                                               const struct event *usage) {
    const event_array *looks = &builder->thread->events[EVENT_PROC_SAMPLE];
    size_t index = first_ending_after(looks, absence->start_ns);
    while (index < looks->count && looks->items[index].flags & THREAD_RUNNABLE &&
           looks->items[index].start_ns < absence->end_ns)
        index++;
    struct state_interval interval = {.kind = usage && usage->major_faults ? KIND_FAULTS : KIND_UNKNOWN};
    if (index < looks->count && looks->items[index].start_ns < absence->end_ns)
        interval = interval_of_look(&looks->items[index]);
    interval.wait_start_ns = absence->start_ns;
    return interval;
}

static void add_absence(struct builder *builder, int64_t end_ns, const struct event *absence,
                        const struct event *usage) {
    add_absent(builder, min_ns(absence->end_ns, end_ns),
               absence->flags & THREAD_RUNNABLE ? (struct state_interval){.kind = KIND_PREEMPTED}
                                                : interval_of_block(builder, absence, usage));
}

/* Returns false if perf's switches do not account for the time off the CPU: some were lost, or a hypervisor took it. */
static bool add_switched(struct builder *builder, int64_t end_ns, const struct event *usage, int64_t off_ns) {
    const event_array *absences = &builder->thread->events[EVENT_OFF_CPU];
    size_t first = first_ending_after(absences, builder->done_ns);
    size_t end = first;
    size_t blocks = 0;
    int64_t absent_ns = 0;
    for (; end < absences->count && absences->items[end].start_ns < end_ns && absent_ns < TIME_MAX; end++) {
        absent_ns += overlap_ns(&absences->items[end], builder->done_ns, end_ns);
        blocks += !(absences->items[end].flags & THREAD_RUNNABLE);
    }
    /* Looks catch few of many short blocks, and are better taken as samples of them all. */
    if (absent_ns < off_ns / 4 * 3 || blocks > FEW_BLOCKS)
        return false;
    for (size_t index = first; index < end; index++) {
        const struct event *absence = &absences->items[index];
        add_kind(builder, absence->start_ns, kind_of_running(usage));
        add_absence(builder, end_ns, absence, usage);
    }
    add_kind(builder, end_ns, kind_of_running(usage));
    return true;
}

/* Adds the blocks that looks found, and leaves the rest of the time without a state. */
static void add_looks(struct builder *builder, int64_t end_ns) {
    const event_array *looks = &builder->thread->events[EVENT_PROC_SAMPLE];
    for (size_t index = first_ending_after(looks, builder->done_ns);
         index < looks->count && looks->items[index].start_ns < end_ns && builder->done_ns < end_ns; index++) {
        const struct event *look = &looks->items[index];
        if (look->flags & THREAD_RUNNABLE)
            continue;
        struct state_interval interval = interval_of_look(look);
        interval.wait_start_ns = builder->done_ns = max_ns(builder->done_ns, look->start_ns);
        add(builder, min_ns(look->end_ns, end_ns), interval);
    }
    builder->done_ns = max_ns(builder->done_ns, end_ns);
}

/* A sample, and each end of an absence, is a moment at which the thread had a CPU. It ran between two that are close.
 */
static void add_traced(struct builder *builder, int64_t end_ns) {
    const event_array *absences = &builder->thread->events[EVENT_OFF_CPU];
    const event_array *samples = &builder->thread->events[EVENT_SAMPLE];
    size_t next_absence = first_ending_after(absences, builder->done_ns - SAMPLE_GAP_NS);
    size_t next_sample = first_ending_after(samples, builder->done_ns - SAMPLE_GAP_NS);
    for (int64_t on_cpu_ns = -SAMPLE_GAP_NS; builder->done_ns < end_ns;) {
        while (next_sample < samples->count && samples->items[next_sample].wait != JD_WAIT_NONE &&
               samples->items[next_sample].end_ns < end_ns + SAMPLE_GAP_NS)
            next_sample++;
        const struct event *sample = next_sample < samples->count && samples->items[next_sample].wait == JD_WAIT_NONE
                                         ? &samples->items[next_sample]
                                         : NULL;
        const struct event *absence = next_absence < absences->count ? &absences->items[next_absence] : NULL;
        bool is_sample = sample && (!absence || sample->end_ns <= absence->start_ns);
        if (!is_sample && !absence)
            break;
        int64_t moment_ns = is_sample ? sample->end_ns : absence->start_ns;
        if (moment_ns - on_cpu_ns < SAMPLE_GAP_NS)
            add_kind(builder, min_ns(moment_ns, end_ns), KIND_CPU);
        else
            add_looks(builder, min_ns(moment_ns, end_ns));
        if (!is_sample)
            add_absence(builder, end_ns, absence, NULL);
        on_cpu_ns = max_ns(on_cpu_ns, is_sample ? sample->end_ns : absence->end_ns);
        ++*(is_sample ? &next_sample : &next_absence);
    }
    add_looks(builder, end_ns);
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
    const event_array *absences = &builder->thread->events[EVENT_OFF_CPU];
    return absences->count &&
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
        add_hidden(builder, end_ns, usage, add_before_blocks(builder, end_ns, usage, cpu_ns, waits), waits);
    }
}

static int64_t share_of(int64_t whole_ns, int64_t part_ns, int64_t of_ns) {
    return of_ns > 0 && part_ns > 0 ? min_ns(part_ns, (int64_t)((double)whole_ns * (double)part_ns / (double)of_ns))
                                    : 0;
}

/* Covers the time up to `end_ns`, which lies wholly inside `usage` or, if that is null, outside any. */
static void add_span(struct builder *builder, int64_t end_ns, const struct event *usage) {
    const event_array *waits = &builder->thread->events[EVENT_WAIT];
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

void find_states(interval_array *intervals, const struct timeline *timeline, const struct thread_line *thread,
                 int64_t start_ns, int64_t end_ns) {
    const event_array *usages = &thread->events[EVENT_USAGE];
    size_t index = first_ending_after(usages, start_ns);
    struct builder builder = {intervals, thread, start_ns, end_ns, .done_ns = start_ns};
    if (index < usages->count)
        builder.done_ns = min_ns(start_ns, usages->items[index].start_ns);
    for (; index < usages->count && usages->items[index].start_ns < end_ns && builder.done_ns < end_ns; index++) {
        const struct event *usage = &usages->items[index];
        if (usage->start_ns > builder.done_ns)
            add_span(&builder, usage->start_ns, NULL);
        if (usage->end_ns > builder.done_ns)
            add_span(&builder, usage->end_ns, usage);
    }
    if (end_ns > builder.done_ns)
        add_span(&builder, end_ns, NULL);
    decorate_intervals(intervals, timeline, thread, start_ns, end_ns);
}
