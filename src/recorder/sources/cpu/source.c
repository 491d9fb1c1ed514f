/* The CPU source: says who had the CPU while a thread of a late frame had none.
 *
 * Method: sweeps of all processes' CPU clocks. A routine sweep now and then gives a starting point. A look is a sweep
 * that goes on to the threads of the processes that ran, and so to the CPUs that they ran on. There is a look when a
 * frame falls overdue, more while one of its threads is short of CPU, and a last one when the frame has come.
 *
 *     frames    |  ok  |  ok  |  ok  |  late : overdue       |  ok  |
 *     sweeps      r                          L   L   L   L   L            r: routine, L: a look
 *
 * Each look adds an EVENT_CONTENDER for the threads that may have waited. The analysis uses it only if they did. */
#include <sched.h>

#include "base/memory.h"
#include "recorder/sources/cpu/contender.h"
#include "recorder/sources/cpu/quota.h"
#include "recorder/sources/shared/cpu_budget.h"
#include "recorder/sources/shared/process_ids.h"
#include "recorder/sources/shared/source.h"

/* Other processes' clocks advance with the kernel's tick, so looks are two of those apart. */
static const int64_t LOOK_EVERY_NS = 8 * MILLISECOND;
/* With no hitch for so long, a frame that has only just fallen overdue is most likely jitter. */
static const int64_t CALM_AFTER_NS = 10 * SECOND, JITTER_NS = 1500 * MICROSECOND;
static const int64_t ROUTINE_EVERY_NS = SECOND;
static const int64_t FIND_QUOTAS_EVERY_NS = 10 * SECOND;
static const struct token_rate LOOK_MICROSECONDS = {15000, 100000};

enum { REST_PER_ROUTINE_WORK = 5000, LOOKS_PER_FULL_SWEEP = 4, MAX_VICTIMS = 16 };

struct watched_thread {
    uint32_t serial, tid;
    uint32_t cpu;
    int64_t cpu_ns, read_ns;
    bool has_cpu_number;
};

struct watched_process {
    ARRAY(struct watched_thread) threads; /* that were runnable in this hitch, and its presenters */
    uint32_t looks;                       /* in this hitch */
    int64_t checked_ns;
    int64_t hitch_ns; /* when a frame was last overdue for more than jitter */
    bool is_overdue, was_starved;
    struct quotas quotas;
    int64_t quotas_found_ns, quotas_read_ns;
};

struct cpu_source {
    struct sink *sink;
    struct map processes; /* struct watched_process, by process id */
    struct process_times times;
    struct runners runners;
    struct cpu_counters routine, earlier, latest;
    struct cpu_budget budget;
    int64_t routine_ns, next_routine_ns, looked_ns;
};

static void add_event(struct cpu_source *source, const struct live_process *process, uint32_t thread,
                      const struct contender *contender, int64_t now_ns) {
    struct event event = outsider_to_event(&contender->outsider);
    event.start_ns = contender->since_ns;
    event.end_ns = now_ns;
    event.process = process->id;
    event.thread = thread;
    event.cpu_ns = (uint64_t)contender->taken_ns;
    event.text = event.text ? arena_copy_text(&source->sink->batch->arena, event.text, NAME_MAX_BYTES) : NULL;
    sink_add_event(source->sink, &event);
}

/* The kernel counts a throttled stretch when it ends, so it may have begun before the last reading. */
static void read_quotas(struct cpu_source *source, const struct live_process *process, struct watched_process *watched,
                        int64_t now_ns) {
    struct contender quota = {{.kind = OUTSIDER_QUOTA}, 0, 0};
    quota.outsider.name = quotas_read(&watched->quotas, &quota.taken_ns);
    quota.since_ns = max_ns(watched->quotas_read_ns - min_ns(quota.taken_ns, SECOND), 0);
    for (size_t index = 0; quota.outsider.name && index < watched->threads.count; index++)
        add_event(source, process, watched->threads.items[index].serial, &quota, now_ns);
    watched->quotas_read_ns = now_ns;
    if (now_ns - watched->quotas_found_ns > FIND_QUOTAS_EVERY_NS) {
        quotas_find(&watched->quotas, "", process->pid);
        watched->quotas_found_ns = now_ns;
    }
}

static bool misses_idle_cpu(const struct cpu_source *source, uint32_t tid) {
    cpu_set_t allowed;
    if (sched_getaffinity((pid_t)tid, sizeof allowed, &allowed))
        return false;
    int64_t half_ns = (source->latest.read_ns - source->routine.read_ns) / 2;
    for (uint32_t cpu = 0; cpu < source->latest.cpus.count; cpu++)
        if (!CPU_ISSET(cpu, &allowed) && cpu_counter_rise(&source->routine, &source->latest, cpu).idle_ns > half_ns)
            return true;
    return false;
}

static void read_counters(struct cpu_source *source, int64_t now_ns) {
    struct cpu_counters spare = source->earlier;
    source->earlier = source->latest;
    source->latest = spare;
    read_cpu_counters(&source->latest, now_ns);
}

static void look(struct cpu_source *source, const struct live_process *process, struct watched_process *watched,
                 int64_t now_ns) {
    read_quotas(source, process, watched, now_ns);
    if (!cpu_budget_begin(&source->budget, now_ns))
        return;
    /* Processes that are overdue together share one sweep. */
    if (now_ns - source->looked_ns > MILLISECOND) {
        process_times_sweep(&source->times, watched->looks++ % LOOKS_PER_FULL_SWEEP ? SWEEP_ACTIVE : SWEEP_ALL, now_ns);
        runners_find(&source->runners, &source->times, now_ns);
        read_counters(source, now_ns);
        source->looked_ns = now_ns;
    }
    ARRAY_EACH (thread, watched->threads) {
        struct victim victim = {process->pid, thread->tid, .rise_since_ns = source->earlier.read_ns};
        if (!read_task_stat(process->pid, thread->tid, &victim.stat))
            continue;
        victim.earlier_cpu = thread->has_cpu_number ? thread->cpu : victim.stat.cpu;
        victim.misses_idle_cpu = misses_idle_cpu(source, thread->tid);
        victim.rise = cpu_counter_rise(&source->earlier, &source->latest, victim.stat.cpu);
        thread->cpu = victim.stat.cpu;
        thread->has_cpu_number = true;
        struct contender contender = choose_contender(&victim, &source->runners.found, now_ns);
        if (contender.outsider.kind)
            add_event(source, process, thread->serial, &contender, now_ns);
    }
    cpu_budget_end(&source->budget, now_ns);
}

/* Null past the limit. */
static struct watched_thread *watch_thread(struct watched_process *watched, uint32_t serial, uint32_t tid) {
    ARRAY_EACH (thread, watched->threads)
        if (thread->serial == serial)
            return thread;
    if (watched->threads.count == MAX_VICTIMS)
        return NULL;
    ARRAY_PUSH(watched->threads, (struct watched_thread){serial, .tid = tid});
    return &ARRAY_LAST(watched->threads);
}

static void watch_presenters(struct watched_process *watched, struct live_process *process) {
    ARRAY_EACH (stream, process->streams)
        for (size_t index = 0; index < process->slot_count; index++)
            if (SHARED_LOAD(process->view.memory->slots[index].thread) == stream->presenter)
                watch_thread(watched, stream->presenter,
                             process_thread_id(process, SHARED_LOAD(process->view.memory->slots[index].tid)));
}

/* Whether some thread was runnable at this check and at the last, and ran for well under the time between them. */
static bool check_starving(struct watched_process *watched, const struct live_process *process, int64_t now_ns) {
    bool is_starving = false;
    ARRAY_EACH (seen, process->seen_threads) {
        struct watched_thread *thread = seen->state.runnable ? watch_thread(watched, seen->serial, seen->tid) : NULL;
        if (!thread)
            continue;
        int64_t cpu_ns = read_task_cpu_ns(process->pid, seen->tid);
        is_starving |= thread->read_ns && thread->read_ns == watched->checked_ns &&
                       cpu_ns - thread->cpu_ns < (now_ns - thread->read_ns) / 4 * 3;
        thread->cpu_ns = cpu_ns;
        thread->read_ns = now_ns;
    }
    watched->checked_ns = now_ns;
    return is_starving;
}

static void follow_hitch(struct cpu_source *source, struct live_process *process, struct watched_process *watched,
                         const struct poll_time *time) {
    int64_t now_ns = time->now_ns;
    bool begins = !watched->is_overdue;
    if (now_ns - process->overdue_since_ns + time->late_ns >= JITTER_NS)
        watched->hitch_ns = now_ns;
    if (begins && (!watched->hitch_ns || now_ns - watched->hitch_ns > CALM_AFTER_NS))
        return;
    if (!begins && now_ns - watched->checked_ns < max_ns(LOOK_EVERY_NS, (now_ns - process->overdue_since_ns) / 16))
        return;
    watched->is_overdue = true;
    if (begins)
        watch_presenters(watched, process);
    bool is_starving = check_starving(watched, process, now_ns);
    watched->was_starved |= is_starving;
    /* Most hitches are the program's own, and must leave some budget for those that are not. */
    if (is_starving || (begins && cpu_budget_is_half_full(&source->budget, now_ns)))
        look(source, process, watched, now_ns);
}

/* The recorder may have been kept from its own CPU too, and so have slept through the whole hitch. */
static bool missed_hitch(const struct live_process *process, const struct watched_process *watched) {
    ARRAY_EACH (stream, process->streams)
        if (stream->moving && stream->silence_start_ns > watched->checked_ns)
            return true;
    return false;
}

static void end_hitch(struct cpu_source *source, struct live_process *process, struct watched_process *watched,
                      int64_t now_ns) {
    watch_presenters(watched, process);
    if (watched->was_starved || !watched->is_overdue || now_ns - watched->checked_ns > 2 * LOOK_EVERY_NS)
        look(source, process, watched, now_ns);
    else
        read_quotas(source, process, watched, now_ns);
    watched->threads.count = watched->looks = 0;
    watched->is_overdue = watched->was_starved = false;
    watched->checked_ns = now_ns;
}

static void sweep_routinely(struct cpu_source *source, int64_t now_ns) {
    int64_t began_ns = own_cpu_ns();
    process_times_sweep(&source->times, SWEEP_ROUTINE, now_ns);
    read_counters(source, now_ns);
    source->routine.read_ns = now_ns;
    source->routine.cpus.count = 0;
    ARRAY_EACH (counter, source->latest.cpus)
        ARRAY_PUSH(source->routine.cpus, *counter);
    source->routine_ns = now_ns;
    source->next_routine_ns = now_ns + max_ns(ROUTINE_EVERY_NS, (own_cpu_ns() - began_ns) * REST_PER_ROUTINE_WORK);
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct cpu_source *source = state;
    if (!process->streams.count || !process->watchable)
        return TIME_MAX;
    struct watched_process *watched = map_get_pointer(&source->processes, process->id);
    if (!watched) {
        watched = allocate(sizeof *watched);
        map_put_pointer(&source->processes, process->id, watched);
    }
    int64_t now_ns = time->now_ns;
    if (!source->routine_ns)
        sweep_routinely(source, now_ns);
    if (process->overdue_since_ns)
        follow_hitch(source, process, watched, time);
    else if (watched->is_overdue || missed_hitch(process, watched))
        end_hitch(source, process, watched, now_ns);
    else if (now_ns >= source->next_routine_ns)
        sweep_routinely(source, now_ns);
    if (watched->quotas_read_ns < source->routine_ns)
        read_quotas(source, process, watched, now_ns);
    return TIME_MAX;
}

static void end_process(void *state, struct live_process *process) {
    struct cpu_source *source = state;
    struct watched_process *watched = map_get_pointer(&source->processes, process->id);
    if (!watched)
        return;
    ARRAY_FREE(watched->threads);
    quotas_free(&watched->quotas);
    free(watched);
    map_put(&source->processes, process->id, 0);
}

static void *start(struct source_context *context) {
    if (context->options.stays_inside)
        return NULL;
    struct cpu_source *source = allocate(sizeof *source);
    source->sink = &context->sink;
    source->budget.rate = LOOK_MICROSECONDS;
    return source;
}

static void stop(void *state) {
    struct cpu_source *source = state;
    map_free(&source->processes);
    process_times_free(&source->times);
    runners_free(&source->runners);
    ARRAY_FREE(source->routine.cpus);
    ARRAY_FREE(source->earlier.cpus);
    ARRAY_FREE(source->latest.cpus);
    free(source);
}

const struct source CPU_SOURCE = {start, poll_process, .end_process = end_process, .stop = stop};
