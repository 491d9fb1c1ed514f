#include "analysis/graph/state_builder.h"

enum { FAULTS_PER_CPU_MS = 100, MAJOR_FAULTS_PER_CPU_MS = 5, FEWEST_FAULTS = 20 };

void builder_add(struct state_builder *builder, int64_t end_ns, struct state_interval interval) {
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

void builder_add_kind(struct state_builder *builder, int64_t end_ns, enum kind kind) {
    builder_add(builder, end_ns, (struct state_interval){.kind = kind});
}

enum kind kind_of_blocking(enum jd_wait wait, bool timed_out) {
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

enum kind kind_of_running(const struct event *usage) {
    uint64_t faults = usage->minor_faults;
    bool mostly_faults = faults >= FEWEST_FAULTS && faults * MILLISECOND / FAULTS_PER_CPU_MS >= usage->cpu_ns;
    /* Starting a read and being woken from it takes some tens of microseconds of CPU time. */
    uint64_t major = usage->major_faults;
    mostly_faults |= major >= FEWEST_MAJOR_FAULTS && major * MILLISECOND / MAJOR_FAULTS_PER_CPU_MS >= usage->cpu_ns;
    return mostly_faults ? KIND_FAULTS : KIND_CPU;
}

const struct event *longest_off_cpu(const struct state_builder *builder, int64_t start_ns, int64_t end_ns,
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

void builder_add_with_perf(struct state_builder *builder, int64_t end_ns, struct state_interval interval) {
    const struct event *off_cpu = longest_off_cpu(builder, builder->done_ns, end_ns, interval.kind == KIND_PREEMPTED);
    if (interval.kind == KIND_PREEMPTED) {
        interval.text = off_cpu ? off_cpu->text : NULL;
    } else if (off_cpu) {
        interval.off_cpu = off_cpu;
        interval.kernel_stack = off_cpu->stack;
    }
    builder_add(builder, end_ns, interval);
}
