/* The perf source: samples, and each interval that a recorded thread spent off its CPU, with the thread that ended it.
 *
 * perf has a ring for each CPU, so a round's records are sorted by time and then drive a state machine for each thread:
 *
 *     RECORD_OUT           RECORD_WAKING        RECORD_IN
 *     |---- blocked -----|---- runnable ----|---- running ----
 *
 * A preempted thread is runnable from RECORD_OUT on. Without wake-up records, a thread is blocked until RECORD_IN. */
#include <stdio.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/perf/perf.h"
#include "recorder/sources/shared/drain_pacer.h"
#include "recorder/sources/shared/process_ids.h"
#include "recorder/sources/shared/source.h"

static const int64_t SHORTEST_OFF_CPU_NS = 30 * MICROSECOND;
/* Only an off-CPU interval this long is worth a name or a stack. */
static const int64_t LONG_OFF_CPU_NS = MILLISECOND;

enum { MAX_THREADS = 1 << 15, CPU_HISTORY = 64, KERNEL_DEPTH = 32, SAMPLE_PACING_BYTES = PERF_STACK_BYTES / 4 };

struct known_thread {
    struct live_process *process;
    uint32_t slot, serial;
    bool ended;
    int64_t out_ns;          /* 0 while it is on a CPU */
    int64_t runnable_ns;     /* 0 while it is blocked, as far as is known */
    int64_t self_sampled_ns; /* since when it has taken its own samples, or 0 */
    int64_t in_ns;           /* since when it has been on a CPU, or else was last sampled; 0 if not known */
    int64_t ran_ns;          /* before that, since its last sample */
    int64_t sampled_ns;
    uint32_t waker_pid, waker_tid;
    size_t kernel_depth;
    uint64_t kernel_frames[KERNEL_DEPTH];
};

/* A record that makes sense only in time order across all CPUs. */
struct sched_record {
    int64_t time_ns;
    enum perf_record_kind kind;
    uint32_t cpu, pid, tid, woken_tid;
    bool preempted;
    size_t kernel_depth;
    const uint64_t *kernel_frames;
    size_t item; /* a sample's place in the batch */
};

struct cpu_history {
    uint32_t count;
    struct cpu_occupancy {
        int64_t since_ns;
        uint32_t pid, tid;
    } occupants[CPU_HISTORY];
};

struct scheduling {
    struct sink *sink;
    const struct process_names *process_names;
    struct perf *perf;
    struct map threads;       /* by tid */
    ARRAY(uint32_t) ended[2]; /* tids, in this round and in the one before */
    ARRAY(struct sched_record) records;
    ARRAY(struct cpu_history) cpus;
    struct arena frames;
    struct drain_pacer pacer;
    int64_t samples_lost_ns; /* when that last happened */
    size_t samples_read;     /* in the last reading */
};

static struct known_thread *thread_with(const struct scheduling *scheduling, uint32_t tid) {
    return map_get_pointer(&scheduling->threads, tid);
}

static void add_thread(struct scheduling *scheduling, struct live_process *process, uint32_t slot, uint32_t serial,
                       uint32_t tid) {
    if (!tid || !process_has_known_ids(process))
        return;
    struct known_thread *thread = thread_with(scheduling, tid);
    if (thread ? thread->process == process && thread->serial == serial : scheduling->threads.count == MAX_THREADS)
        return;
    thread = thread ? thread : allocate(sizeof *thread);
    *thread = (struct known_thread){process, slot, .serial = serial};
    map_put_pointer(&scheduling->threads, tid, thread);
}

static void take_thread_change(struct scheduling *scheduling, struct live_process *process,
                               const struct thread_change *change) {
    struct known_thread *thread = thread_with(scheduling, change->tid);
    if (change->kind == THREAD_BEGAN) {
        add_thread(scheduling, process, change->slot, change->serial, change->tid);
    } else if (thread && change->kind == THREAD_ENDED) {
        thread->ended = true;
        ARRAY_PUSH(scheduling->ended[0], change->tid);
    } else if (thread && thread->serial == change->serial && !thread->self_sampled_ns) {
        /* A thread that runs a script samples itself, and perf's samples of it are then left out. */
        thread->self_sampled_ns = change->sample_start_ns;
    }
}

static void forget(struct scheduling *scheduling, uint32_t tid) {
    free(thread_with(scheduling, tid));
    map_put(&scheduling->threads, tid, 0);
}

static void end_process(void *state, struct live_process *process) {
    struct scheduling *scheduling = state;
    ARRAY(uint32_t) gone = {0};
    MAP_EACH (entry, scheduling->threads)
        if (((struct known_thread *)map_entry_pointer(entry))->process == process)
            ARRAY_PUSH(gone, (uint32_t)entry->key);
    ARRAY_EACH (tid, gone)
        forget(scheduling, *tid);
    ARRAY_FREE(gone);
}

/* perf's copy ends at the first page that is not mapped in, such as the untouched middle of a large array. Reading
 * that page from here maps it, at no cost in memory, so that later samples get past it. */
static void fill_holes(const struct known_thread *thread, const struct perf_record *record, uint64_t depth) {
    uint8_t ignored[PERF_STACK_BYTES];
    if (record->stack_size < PERF_STACK_BYTES && depth > record->stack_size && depth < (8 << 20))
        proc_read_memory(thread->process->pid, record->stack_address, ignored,
                         depth < sizeof ignored ? (size_t)depth : sizeof ignored);
}

static void take_sample(struct scheduling *scheduling, const struct known_thread *thread,
                        const struct perf_record *record) {
    if (thread->self_sampled_ns && record->time_ns >= thread->self_sampled_ns)
        return;
    scheduling->samples_read++;
    struct event sample = {record->time_ns, record->time_ns, thread->process->id, thread->serial, .type = EVENT_SAMPLE};
    size_t item = sink_add_event(scheduling->sink, &sample);
    if (item == NO_ITEM)
        return;
    ARRAY_PUSH(scheduling->records,
               (struct sched_record){record->time_ns, RECORD_SAMPLE, .tid = record->tid, .item = item});
    uint64_t depth = thread->process->view.memory->slots[thread->slot].stack_top - record->stack_address;
    fill_holes(thread, record, depth);
    struct stack_capture capture = {
        record->kernel_frames, record->kernel_depth,
        .user = {.pc = record->pc,
                 .known = record->known,
                 .address = record->stack_address,
                 .bytes = record->stack,
                 .size = depth && depth < record->stack_size ? (size_t)depth : record->stack_size}};
    memcpy(capture.user.registers, record->registers, sizeof capture.user.registers);
    struct code_job job = {.time_ns = record->time_ns, item, thread->slot, thread->serial, SAVED_LAST_SAMPLE};
    process_add_stack(thread->process, scheduling->sink, job, &capture);
}

static void take_perf_record(void *context, const struct perf_record *record) {
    struct scheduling *scheduling = context;
    const struct known_thread *thread =
        thread_with(scheduling, record->kind == RECORD_WAKING ? record->woken_tid : record->tid);
    if (record->kind == RECORD_LOST || record->kind == RECORD_SAMPLES_LOST)
        scheduling->sink->losses[LOSS_PERF] += record->lost;
    if (record->kind == RECORD_SAMPLES_LOST)
        scheduling->samples_lost_ns = max_ns(scheduling->samples_lost_ns, record->time_ns);
    else if (record->kind == RECORD_SAMPLE && thread)
        take_sample(scheduling, thread, record);
    else if (thread || record->kind == RECORD_CPU_TAKEN || record->kind == RECORD_LOST)
        ARRAY_PUSH(scheduling->records,
                   (struct sched_record){
                       record->time_ns, record->kind, record->cpu, record->pid, record->tid, record->woken_tid,
                       record->preempted, record->kernel_depth,
                       arena_copy(&scheduling->frames, record->kernel_frames, record->kernel_depth * sizeof(uint64_t)),
                       0});
}

static struct cpu_history *history_of(struct scheduling *scheduling, uint32_t cpu) {
    while (scheduling->cpus.count <= cpu)
        ARRAY_PUSH(scheduling->cpus, (struct cpu_history){0});
    return &scheduling->cpus.items[cpu];
}

/* The thread that held the CPU for most of the time, or one with a tid of 0. */
static struct cpu_occupancy main_occupant(const struct cpu_history *history, int64_t from_ns, int64_t until_ns) {
    struct map held_ns = {0};
    struct cpu_occupancy longest = {0};
    int64_t end_ns = until_ns;
    for (uint32_t back = 1; back <= history->count && back <= CPU_HISTORY && end_ns > from_ns; back++) {
        const struct cpu_occupancy *occupant = &history->occupants[(history->count - back) % CPU_HISTORY];
        int64_t start_ns = clamp_ns(occupant->since_ns, from_ns, end_ns);
        map_put(&held_ns, occupant->tid, map_get(&held_ns, occupant->tid) + (uint64_t)(end_ns - start_ns));
        if ((int64_t)map_get(&held_ns, occupant->tid) * 2 > until_ns - from_ns)
            longest = *occupant;
        end_ns = start_ns;
    }
    map_free(&held_ns);
    return longest;
}

/* "name", or "name of process" for a thread with a name of its own. Null if it has gone. */
static const char *name_thread(struct scheduling *scheduling, uint32_t pid, uint32_t tid) {
    char process[64];
    char thread[64];
    char text[160];
    if (!tid || !name_process(scheduling->process_names, pid, process, sizeof process))
        return NULL;
    bool has_own_name = tid != pid && name_process(scheduling->process_names, tid, thread, sizeof thread) &&
                        strcmp(thread, process) != 0;
    snprintf(text, sizeof text, "%s%s%s", has_own_name ? thread : "", has_own_name ? " of " : "", process);
    return arena_copy_text(&scheduling->sink->batch->arena, text, sizeof text);
}

static void add_blocked(struct scheduling *scheduling, const struct known_thread *thread, int64_t end_ns) {
    struct event event = {thread->out_ns, end_ns, thread->process->id, thread->serial, .type = EVENT_OFF_CPU};
    bool is_long = end_ns - thread->out_ns >= LONG_OFF_CPU_NS;
    const struct known_thread *waker = thread_with(scheduling, thread->waker_tid);
    if (waker && waker->process == thread->process) {
        event.waker = waker->serial;
    } else if (is_long && thread->waker_tid && thread->waker_pid != thread->process->pid) {
        event.waker_pid = thread->waker_pid;
        event.text = name_thread(scheduling, thread->waker_pid, thread->waker_pid);
    }
    if (end_ns - thread->out_ns < SHORTEST_OFF_CPU_NS)
        return;
    size_t item = sink_add_event(scheduling->sink, &event);
    if (is_long && thread->kernel_depth)
        process_add_stack(thread->process, scheduling->sink, (struct code_job){.item = item},
                          &(struct stack_capture){thread->kernel_frames, .kernel_depth = thread->kernel_depth});
}

static void add_off_cpu_events(struct scheduling *scheduling, struct known_thread *thread,
                               const struct sched_record *record) {
    int64_t runnable_ns = thread->runnable_ns ? thread->runnable_ns : record->time_ns;
    add_blocked(scheduling, thread, runnable_ns);
    struct event event = {runnable_ns,    record->time_ns, thread->process->id,
                          thread->serial, EVENT_OFF_CPU,   .flags = THREAD_RUNNABLE};
    if (record->time_ns - runnable_ns >= LONG_OFF_CPU_NS) {
        struct cpu_occupancy occupant =
            main_occupant(history_of(scheduling, record->cpu), runnable_ns, record->time_ns);
        event.text = name_thread(scheduling, occupant.pid, occupant.tid);
    }
    if (record->time_ns - runnable_ns >= SHORTEST_OFF_CPU_NS)
        sink_add_event(scheduling->sink, &event);
}

/* A sample stands for all that its thread ran since the last one, however many the kernel lost or held back. Where
 * samples are blind to the kernel, and none was lost, the time beyond one period was spent there. */
static void weigh_sample(struct scheduling *scheduling, struct known_thread *thread,
                         const struct sched_record *record) {
    const struct perf *perf = scheduling->perf;
    struct event *sample = &scheduling->sink->batch->items.items[record->item].entry.event;
    int64_t ran_ns =
        thread->ran_ns + (thread->in_ns ? max_ns(record->time_ns - thread->in_ns, 0) : perf->sample_period_ns);
    bool hides_kernel = !(perf->capabilities & PERF_KERNEL) && ran_ns > perf->sample_period_ns / 2 * 3 &&
                        scheduling->samples_lost_ns <= thread->sampled_ns;
    sample->cpu_ns = (uint64_t)(hides_kernel ? perf->sample_period_ns : ran_ns);
    sample->kernel_ns = (uint64_t)ran_ns - sample->cpu_ns;
    thread->ran_ns = 0;
    thread->in_ns = thread->sampled_ns = record->time_ns;
}

static void take_sched_record(struct scheduling *scheduling, const struct sched_record *record) {
    struct known_thread *thread =
        thread_with(scheduling, record->kind == RECORD_WAKING ? record->woken_tid : record->tid);
    if (record->kind == RECORD_CPU_TAKEN) {
        struct cpu_history *history = history_of(scheduling, record->cpu);
        history->occupants[history->count++ % CPU_HISTORY] =
            (struct cpu_occupancy){record->time_ns, record->pid, record->tid};
    } else if (record->kind == RECORD_LOST) {
        /* Any thread may have come back and left again unseen. */
        MAP_EACH (entry, scheduling->threads) {
            struct known_thread *each = map_entry_pointer(entry);
            each->out_ns = each->in_ns = 0;
        }
    } else if (record->kind == RECORD_SAMPLE) {
        weigh_sample(scheduling, thread, record);
    } else if (record->kind == RECORD_BLOCKING_STACK) {
        thread->kernel_depth = record->kernel_depth < KERNEL_DEPTH ? record->kernel_depth : KERNEL_DEPTH;
        memcpy(thread->kernel_frames, record->kernel_frames, thread->kernel_depth * sizeof *thread->kernel_frames);
    } else if (record->kind == RECORD_OUT) {
        thread->ran_ns += thread->in_ns ? max_ns(record->time_ns - thread->in_ns, 0) : 0;
        thread->in_ns = 0;
        thread->out_ns = record->time_ns;
        thread->runnable_ns = record->preempted ? record->time_ns : 0;
        thread->waker_pid = thread->waker_tid = 0;
    } else if (record->kind == RECORD_WAKING && thread->out_ns && !thread->runnable_ns) {
        thread->runnable_ns = max_ns(record->time_ns, thread->out_ns);
        thread->waker_pid = record->pid;
        thread->waker_tid = record->tid;
    } else if (record->kind == RECORD_IN) {
        if (thread->out_ns)
            add_off_cpu_events(scheduling, thread, record);
        thread->out_ns = 0;
        thread->in_ns = record->time_ns;
    }
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct sched_record *)a)->time_ns, ((const struct sched_record *)b)->time_ns);
}

/* Every process must have been drained since `until_ns`, so that its threads are known. */
static void read_perf(struct scheduling *scheduling, int64_t until_ns) {
    scheduling->samples_read = 0;
    perf_read(scheduling->perf, until_ns, take_perf_record, scheduling);
    ARRAY_SORT(scheduling->records, by_time);
    ARRAY_EACH (record, scheduling->records)
        take_sched_record(scheduling, record);
    scheduling->records.count = 0;
    arena_free(&scheduling->frames);

    /* A thread is forgotten a round after its end, when all of its records are in. */
    ARRAY_EACH (tid, scheduling->ended[1])
        if (thread_with(scheduling, *tid) && thread_with(scheduling, *tid)->ended)
            forget(scheduling, *tid);
    __typeof__(scheduling->ended[0]) emptied = scheduling->ended[1];
    emptied.count = 0;
    scheduling->ended[1] = scheduling->ended[0];
    scheduling->ended[0] = emptied;
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    ARRAY_EACH (change, process->thread_changes)
        take_thread_change(state, process, change);
    if (time->last && process->streams.count)
        read_perf(state, monotonic_ns()); /* for the process's last frames */
    return TIME_MAX;
}

static int64_t poll_all(void *state, const struct poll_time *time) {
    struct scheduling *scheduling = state;
    read_perf(scheduling, time->now_ns);
    /* Each sample fills the same room in perf's ring, however little of it is stack. */
    return drain_pacer_next_ns(&scheduling->pacer, scheduling->samples_read * SAMPLE_PACING_BYTES, time->now_ns);
}

static void *start(struct source_context *context) {
    if (!context->perf)
        return NULL;
    struct scheduling *scheduling = allocate(sizeof *scheduling);
    *scheduling = (struct scheduling){&context->sink, &context->process_names, .perf = context->perf};
    return scheduling;
}

static void stop(void *state) {
    struct scheduling *scheduling = state;
    MAP_EACH (entry, scheduling->threads)
        free(map_entry_pointer(entry));
    map_free(&scheduling->threads);
    ARRAY_FREE(scheduling->ended[0]);
    ARRAY_FREE(scheduling->ended[1]);
    ARRAY_FREE(scheduling->records);
    ARRAY_FREE(scheduling->cpus);
    free(scheduling);
}

const struct source PERF_SOURCE = {start, poll_process, poll_all, end_process, stop};
