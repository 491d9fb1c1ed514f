#include "recorder/sources/scheduling.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/proc.h"
#include "recorder/sources/peers.h"

static const int64_t SHORTEST_ABSENCE_NS = 30 * MICROSECOND;
/* Only an absence this long is worth a name or a stack. */
static const int64_t LONG_ABSENCE_NS = MILLISECOND;

enum { MAX_THREADS = 1 << 15, CPU_HISTORY = 64, KERNEL_DEPTH = 32, SAMPLE_HAUL_BYTES = PERF_STACK_BYTES / 4 };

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

/* News that makes sense only in time order across all CPUs. */
struct turn {
    int64_t time_ns;
    enum perf_news_kind kind;
    uint32_t cpu, pid, tid, woken_tid;
    bool preempted;
    size_t kernel_depth;
    const uint64_t *kernel_frames;
    size_t item; /* a sample's place in the batch */
};

struct cpu_history {
    uint32_t count;
    struct tenancy {
        int64_t since_ns;
        uint32_t pid, tid;
    } tenants[CPU_HISTORY];
};

static struct known_thread *thread_with(const struct scheduling *scheduling, uint32_t tid) {
    return map_get_pointer(&scheduling->threads, tid);
}

/* In another namespace, its ids name other processes here. One that may not be watched still shows its name. */
static bool has_the_recorders_ids(const struct live_process *process) {
    char name[JD_THREAD_NAME_BYTES + 1];
    if (process->watchable || !proc_read(name, sizeof name, "/proc/%u/comm", process->pid))
        return process->watchable;
    name[strcspn(name, "\n")] = '\0';
    return !strcmp(name, process->name);
}

void scheduling_add_thread(struct scheduling *scheduling, struct live_process *process, uint32_t slot, uint32_t serial,
                           uint32_t tid) {
    if (!scheduling->perf || !tid || !has_the_recorders_ids(process))
        return;
    struct known_thread *thread = thread_with(scheduling, tid);
    if (thread ? thread->process == process && thread->serial == serial : scheduling->threads.count == MAX_THREADS)
        return;
    thread = thread ? thread : allocate(sizeof *thread);
    *thread = (struct known_thread){process, slot, .serial = serial};
    map_put_pointer(&scheduling->threads, tid, thread);
}

void scheduling_end_thread(struct scheduling *scheduling, uint32_t tid) {
    struct known_thread *thread = thread_with(scheduling, tid);
    if (thread) {
        thread->ended = true;
        ARRAY_PUSH(scheduling->ended[0], tid);
    }
}

void scheduling_note_own_sample(struct scheduling *scheduling, uint32_t tid, const struct event *sample) {
    struct known_thread *thread = thread_with(scheduling, tid);
    if (thread && thread->serial == sample->thread && !thread->self_sampled_ns)
        thread->self_sampled_ns = sample->end_ns - (int64_t)(sample->cpu_ns & INT32_MAX);
}

static void forget(struct scheduling *scheduling, uint32_t tid) {
    free(thread_with(scheduling, tid));
    map_put(&scheduling->threads, tid, 0);
}

void scheduling_end_process(struct scheduling *scheduling, const struct live_process *process) {
    ARRAY(uint32_t) gone = {0};
    MAP_EACH (entry, scheduling->threads)
        if (((struct known_thread *)map_entry_pointer(entry))->process == process)
            ARRAY_PUSH(gone, (uint32_t)entry->key);
    ARRAY_EACH (tid, gone)
        forget(scheduling, *tid);
    ARRAY_FREE(gone);
}

/* The kernel's frames, and then the program's if there are any. A caller's address is moved inside its call. */
static const struct raw_stack *joined_stack(struct workbench *bench, const uint64_t *kernel_frames, size_t kernel_depth,
                                            const struct raw_stack *user) {
    struct raw_stack *stack = bench->library.scratch;
    size_t user_depth = user ? user->depth : 0;
    kernel_depth = kernel_depth < RAW_STACK_SPARE_FRAMES ? kernel_depth : RAW_STACK_SPARE_FRAMES;
    memmove(stack->frames + kernel_depth, stack->frames, user_depth * sizeof *stack->frames);
    for (size_t index = 0; index < kernel_depth; index++)
        stack->frames[index] = (struct code_address){NULL, kernel_frames[index] - (index > 0)};
    stack->depth = (uint32_t)(kernel_depth + user_depth);
    stack->whole = !user || user->whole;
    return stack;
}

/* perf's copy ends at the first page that is not mapped in, such as the untouched middle of a large array. Reading
 * that page from here maps it, at no cost in memory, so that later samples get past it. */
static void fill_holes(const struct known_thread *thread, const struct perf_news *news) {
    uint8_t ignored[PERF_STACK_BYTES];
    uint64_t top = thread->process->view.memory->slots[thread->slot].stack_top;
    uint64_t depth = top - news->stack_address;
    if (news->stack_size < PERF_STACK_BYTES && depth > news->stack_size && depth < (8 << 20))
        proc_read_memory(thread->process->pid, news->stack_address, ignored,
                         depth < sizeof ignored ? (size_t)depth : sizeof ignored);
}

static void take_sample(struct workbench *bench, const struct known_thread *thread, const struct perf_news *news) {
    if (thread->self_sampled_ns && news->time_ns >= thread->self_sampled_ns)
        return;
    struct stack_copy copy = {.pc = news->pc,
                              .known = news->known,
                              .address = news->stack_address,
                              .bytes = news->stack,
                              .size = news->stack_size};
    memcpy(copy.registers, news->registers, sizeof copy.registers);
    const struct raw_stack *user = code_map_unwind(&thread->process->code, &bench->library, &copy, news->time_ns);
    if (!user->whole)
        fill_holes(thread, news);
    struct event sample = {news->time_ns, news->time_ns, thread->process->id, thread->serial, .type = EVENT_SAMPLE};
    if (!bench->shedding)
        ARRAY_PUSH(bench->scheduling.turns,
                   (struct turn){news->time_ns, NEWS_SAMPLE, .tid = news->tid, .item = bench->batch->items.count});
    bench->scheduling.samples_read++;
    process_add_sample(thread->process->slots.items[thread->slot], bench, &sample,
                       joined_stack(bench, news->kernel_frames, news->kernel_depth, user));
}

static void take_news(void *context, const struct perf_news *news) {
    struct workbench *bench = context;
    struct scheduling *scheduling = &bench->scheduling;
    const struct known_thread *thread =
        thread_with(scheduling, news->kind == NEWS_WAKING ? news->woken_tid : news->tid);
    if (news->kind == NEWS_LOST || news->kind == NEWS_SAMPLES_LOST)
        bench->losses[LOSS_PERF] += news->lost;
    if (news->kind == NEWS_SAMPLES_LOST)
        scheduling->samples_lost_ns = max_ns(scheduling->samples_lost_ns, news->time_ns);
    else if (news->kind == NEWS_SAMPLE && thread)
        take_sample(bench, thread, news);
    else if (thread || news->kind == NEWS_CPU_TAKEN || news->kind == NEWS_LOST)
        ARRAY_PUSH(scheduling->turns,
                   (struct turn){
                       news->time_ns, news->kind, news->cpu, news->pid, news->tid, news->woken_tid, news->preempted,
                       news->kernel_depth,
                       arena_copy(&scheduling->frames, news->kernel_frames, news->kernel_depth * sizeof(uint64_t)), 0});
}

static struct cpu_history *history_of(struct scheduling *scheduling, uint32_t cpu) {
    while (scheduling->cpus.count <= cpu)
        ARRAY_PUSH(scheduling->cpus, (struct cpu_history){0});
    return &scheduling->cpus.items[cpu];
}

/* The thread that held the CPU for most of the time, or one with a tid of 0. */
static struct tenancy main_tenant(const struct cpu_history *history, int64_t from_ns, int64_t until_ns) {
    struct map held_ns = {0};
    struct tenancy longest = {0};
    int64_t end_ns = until_ns;
    for (uint32_t back = 1; back <= history->count && back <= CPU_HISTORY && end_ns > from_ns; back++) {
        const struct tenancy *tenant = &history->tenants[(history->count - back) % CPU_HISTORY];
        int64_t start_ns = clamp_ns(tenant->since_ns, from_ns, end_ns);
        map_put(&held_ns, tenant->tid, map_get(&held_ns, tenant->tid) + (uint64_t)(end_ns - start_ns));
        if ((int64_t)map_get(&held_ns, tenant->tid) * 2 > until_ns - from_ns)
            longest = *tenant;
        end_ns = start_ns;
    }
    map_free(&held_ns);
    return longest;
}

/* "name", or "name of process" for a thread with a name of its own. Null if it has gone. */
static const char *name_thread(struct workbench *bench, uint32_t pid, uint32_t tid) {
    char process[64];
    char thread[64];
    char text[160];
    if (!tid || !name_process(bench, pid, process, sizeof process))
        return NULL;
    bool has_own_name = tid != pid && name_process(bench, tid, thread, sizeof thread) && strcmp(thread, process) != 0;
    snprintf(text, sizeof text, "%s%s%s", has_own_name ? thread : "", has_own_name ? " of " : "", process);
    return arena_copy_text(&bench->batch->arena, text, sizeof text);
}

static void add_blocked(struct workbench *bench, const struct known_thread *thread, int64_t end_ns) {
    struct event event = {thread->out_ns, end_ns, thread->process->id, thread->serial, .type = EVENT_OFF_CPU};
    bool is_long = end_ns - thread->out_ns >= LONG_ABSENCE_NS;
    const struct known_thread *waker = thread_with(&bench->scheduling, thread->waker_tid);
    if (waker && waker->process == thread->process) {
        event.waker = waker->serial;
    } else if (is_long && thread->waker_tid && thread->waker_pid != thread->process->pid) {
        event.waker_pid = thread->waker_pid;
        event.text = name_thread(bench, thread->waker_pid, thread->waker_pid);
    }
    if (end_ns - thread->out_ns >= SHORTEST_ABSENCE_NS)
        bench_add_event(bench, &event,
                        is_long ? joined_stack(bench, thread->kernel_frames, thread->kernel_depth, NULL) : NULL);
}

static void take_return(struct workbench *bench, struct known_thread *thread, const struct turn *turn) {
    int64_t runnable_ns = thread->runnable_ns ? thread->runnable_ns : turn->time_ns;
    add_blocked(bench, thread, runnable_ns);
    struct event event = {runnable_ns,    turn->time_ns, thread->process->id,
                          thread->serial, EVENT_OFF_CPU, .flags = THREAD_RUNNABLE};
    if (turn->time_ns - runnable_ns >= LONG_ABSENCE_NS) {
        struct tenancy tenant = main_tenant(history_of(&bench->scheduling, turn->cpu), runnable_ns, turn->time_ns);
        event.text = name_thread(bench, tenant.pid, tenant.tid);
    }
    if (turn->time_ns - runnable_ns >= SHORTEST_ABSENCE_NS)
        bench_add_event(bench, &event, NULL);
}

/* A sample stands for all that its thread ran since the last one, however many the kernel lost or held back. Where
 * samples are blind to the kernel, and none was lost, the time beyond one period was spent there. */
static void weigh_sample(struct workbench *bench, struct known_thread *thread, const struct turn *turn) {
    const struct perf *perf = bench->scheduling.perf;
    struct event *sample = &bench->batch->items.items[turn->item].entry.event;
    int64_t ran_ns =
        thread->ran_ns + (thread->in_ns ? max_ns(turn->time_ns - thread->in_ns, 0) : perf->sample_period_ns);
    bool hides_kernel = !(perf->powers & PERF_KERNEL) && ran_ns > perf->sample_period_ns / 2 * 3 &&
                        bench->scheduling.samples_lost_ns <= thread->sampled_ns;
    sample->cpu_ns = (uint64_t)(hides_kernel ? perf->sample_period_ns : ran_ns);
    sample->kernel_ns = (uint64_t)ran_ns - sample->cpu_ns;
    thread->ran_ns = 0;
    thread->in_ns = thread->sampled_ns = turn->time_ns;
}

static void take_turn(struct workbench *bench, const struct turn *turn) {
    struct scheduling *scheduling = &bench->scheduling;
    struct known_thread *thread = thread_with(scheduling, turn->kind == NEWS_WAKING ? turn->woken_tid : turn->tid);
    if (turn->kind == NEWS_CPU_TAKEN) {
        struct cpu_history *history = history_of(scheduling, turn->cpu);
        history->tenants[history->count++ % CPU_HISTORY] = (struct tenancy){turn->time_ns, turn->pid, turn->tid};
    } else if (turn->kind == NEWS_LOST) {
        /* Any thread may have come back and left again unseen. */
        MAP_EACH (entry, scheduling->threads) {
            struct known_thread *each = map_entry_pointer(entry);
            each->out_ns = each->in_ns = 0;
        }
    } else if (turn->kind == NEWS_SAMPLE) {
        weigh_sample(bench, thread, turn);
    } else if (turn->kind == NEWS_BLOCKING_STACK) {
        thread->kernel_depth = turn->kernel_depth < KERNEL_DEPTH ? turn->kernel_depth : KERNEL_DEPTH;
        memcpy(thread->kernel_frames, turn->kernel_frames, thread->kernel_depth * sizeof *thread->kernel_frames);
    } else if (turn->kind == NEWS_OUT) {
        thread->ran_ns += thread->in_ns ? max_ns(turn->time_ns - thread->in_ns, 0) : 0;
        thread->in_ns = 0;
        thread->out_ns = turn->time_ns;
        thread->runnable_ns = turn->preempted ? turn->time_ns : 0;
        thread->waker_pid = thread->waker_tid = 0;
    } else if (turn->kind == NEWS_WAKING && thread->out_ns && !thread->runnable_ns) {
        thread->runnable_ns = max_ns(turn->time_ns, thread->out_ns);
        thread->waker_pid = turn->pid;
        thread->waker_tid = turn->tid;
    } else if (turn->kind == NEWS_IN) {
        if (thread->out_ns)
            take_return(bench, thread, turn);
        thread->out_ns = 0;
        thread->in_ns = turn->time_ns;
    }
}

static int by_time(const void *a, const void *b) {
    return COMPARE(((const struct turn *)a)->time_ns, ((const struct turn *)b)->time_ns);
}

void scheduling_read(struct workbench *bench, int64_t until_ns) {
    struct scheduling *scheduling = &bench->scheduling;
    if (!scheduling->perf)
        return;
    scheduling->samples_read = 0;
    perf_read(scheduling->perf, until_ns, take_news, bench);
    ARRAY_SORT(scheduling->turns, by_time);
    ARRAY_EACH (turn, scheduling->turns)
        take_turn(bench, turn);
    scheduling->turns.count = 0;
    arena_free(&scheduling->frames);
    /* Each sample fills the same room in perf's ring, however little of it is stack, so many call for haste. */
    if (scheduling->samples_read * SAMPLE_HAUL_BYTES > bench->largest_haul)
        bench->largest_haul = scheduling->samples_read * SAMPLE_HAUL_BYTES;

    /* A thread is forgotten a round after its end, when all of its news is in. */
    ARRAY_EACH (tid, scheduling->ended[1])
        if (thread_with(scheduling, *tid) && thread_with(scheduling, *tid)->ended)
            forget(scheduling, *tid);
    __typeof__(scheduling->ended[0]) emptied = scheduling->ended[1];
    emptied.count = 0;
    scheduling->ended[1] = scheduling->ended[0];
    scheduling->ended[0] = emptied;
}

void scheduling_free(struct scheduling *scheduling) {
    MAP_EACH (entry, scheduling->threads)
        free(map_entry_pointer(entry));
    map_free(&scheduling->threads);
    ARRAY_FREE(scheduling->ended[0]);
    ARRAY_FREE(scheduling->ended[1]);
    ARRAY_FREE(scheduling->turns);
    ARRAY_FREE(scheduling->cpus);
}
