#include "recorder/sources/cpu/process_times.h"

#include "recorder/launch/proc.h"

static const int64_t STAYS_ACTIVE_NS = 5 * SECOND;
static const int64_t LIST_EVERY_NS = 30 * SECOND;
static const double NEWEST_SHARE_WEIGHT = 0.25;

enum { MAX_PROCESSES = 1 << 15, MAX_NEW_IDS = 4096 };

static int64_t read_clock_ns(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) ? -1 : time.tv_sec * SECOND + time.tv_nsec;
}

/* A process that has begun since the last search has used all of its time since then. A thread's id has no clock. */
static void add_process(struct process_times *times, uint32_t pid, int64_t now_ns) {
    clockid_t clock;
    if (map_get(&times->pids, pid) || times->all.count == MAX_PROCESSES || clock_getcpuclockid((pid_t)pid, &clock))
        return;
    bool is_first_search = !times->searched_ns;
    map_put(&times->pids, pid, 1);
    ARRAY_PUSH(times->all, (struct process_time){pid, clock, is_first_search ? read_clock_ns(clock) : 0,
                                                 .read_ns = is_first_search ? now_ns : times->searched_ns,
                                                 .active_ns = is_first_search ? 0 : now_ns});
}

/* Ids are given out in order, so trying the newest ones is far cheaper than listing /proc. */
static void find_new_processes(struct process_times *times, enum sweep sweep, int64_t now_ns) {
    char text[128];
    const char *last_word = proc_read(text, sizeof text, "/proc/loadavg") ? strrchr(text, ' ') : NULL;
    uint32_t last_pid = last_word ? (uint32_t)strtoul(last_word, NULL, 10) : 0;
    if (!times->last_pid || last_pid - times->last_pid > MAX_NEW_IDS ||
        (sweep == SWEEP_ROUTINE && now_ns - times->listed_ns > LIST_EVERY_NS)) {
        id_array pids = {0};
        list_ids(&pids, MAX_PROCESSES, "/proc");
        ARRAY_EACH (pid, pids)
            add_process(times, *pid, now_ns);
        ARRAY_FREE(pids);
        times->listed_ns = now_ns;
    } else {
        for (uint32_t pid = times->last_pid + 1; pid <= last_pid; pid++)
            add_process(times, pid, now_ns);
    }
    times->last_pid = last_pid;
    times->searched_ns = now_ns;
}

/* Returns false if the process has gone. */
static bool read_process(struct process_time *process, enum sweep sweep, int64_t now_ns) {
    int64_t cpu_ns = read_clock_ns(process->clock);
    /* A time that fell belongs to a new process with the same id. */
    process->used_ns = cpu_ns >= process->cpu_ns ? cpu_ns - process->cpu_ns : cpu_ns;
    process->cpu_ns = cpu_ns;
    process->since_ns = process->read_ns;
    process->read_ns = now_ns;
    if (process->used_ns > 0)
        process->active_ns = now_ns;
    if (sweep == SWEEP_ROUTINE && now_ns > process->since_ns)
        process->usual_share += NEWEST_SHARE_WEIGHT * ((double)process->used_ns / (double)(now_ns - process->since_ns) -
                                                       process->usual_share);
    return cpu_ns >= 0;
}

void process_times_sweep(struct process_times *times, enum sweep sweep, int64_t now_ns) {
    find_new_processes(times, sweep, now_ns);
    size_t kept = 0;
    ARRAY_EACH (process, times->all) {
        bool is_skipped = sweep == SWEEP_ACTIVE && now_ns - process->active_ns > STAYS_ACTIVE_NS;
        if (is_skipped || read_process(process, sweep, now_ns))
            times->all.items[kept++] = *process;
        else
            map_put(&times->pids, process->pid, 0);
    }
    times->all.count = kept;
}

void process_times_free(struct process_times *times) {
    ARRAY_FREE(times->all);
    map_free(&times->pids);
}
