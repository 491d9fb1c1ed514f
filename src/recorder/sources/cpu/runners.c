#include "recorder/sources/cpu/runners.h"

#include <unistd.h>

static const int64_t LEAST_USED_NS = MILLISECOND / 2;

enum { MAX_SUSPECTS = 16, MAX_THREADS = 512, MAX_REMEMBERED_THREADS = 1 << 14 };

/* Returns the CPU time of all of the process's threads since each was last read. */
static int64_t add_threads(struct runners *runners, uint32_t pid) {
    struct task_stat leader;
    id_array tids = {0};
    if (read_task_stat(pid, pid, &leader))
        list_ids(&tids, MAX_THREADS, "/proc/%u/task", pid);
    int64_t total_ns = 0;
    ARRAY_EACH (tid, tids) {
        int64_t cpu_ns = read_task_cpu_ns(pid, *tid);
        int64_t before_ns = max_ns((int64_t)map_get(&runners->cpu_ns, *tid) - 1, 0);
        map_put(&runners->cpu_ns, *tid, (uint64_t)(cpu_ns + 1));
        struct runner runner = {pid, *tid, .stat = leader, .used_ns = cpu_ns - (cpu_ns >= before_ns ? before_ns : 0)};
        if (runner.used_ns <= 0 || (*tid != pid && !read_task_stat(pid, *tid, &runner.stat)))
            continue;
        memcpy(runner.process, leader.name, sizeof runner.process);
        total_ns += runner.used_ns;
        ARRAY_PUSH(runners->found, runner);
    }
    ARRAY_FREE(tids);
    return total_ns;
}

/* The threads' own readings may be older than the process's, so they only share out the process's time. Over a long
 * time, a thread that is not running now counts only for what the process used beyond its usual. The recorder
 * is always running when it looks, so that proves nothing of it. */
static void add_process(struct runners *runners, const struct process_time *process, int64_t now_ns) {
    size_t first = runners->found.count;
    double total_ns = (double)add_threads(runners, process->pid);
    int64_t span_ns = now_ns - process->since_ns;
    int64_t excess_ns = max_ns(process->used_ns - (int64_t)(2 * process->usual_share * (double)span_ns), 0);
    for (size_t index = first; index < runners->found.count; index++) {
        struct runner *runner = &runners->found.items[index];
        runner->since_ns = process->since_ns;
        runner->is_inferred = span_ns > RECENT_NS && (runner->stat.state != 'R' || process->pid == (uint32_t)getpid());
        double whole_ns = (double)(runner->is_inferred ? excess_ns : process->used_ns);
        runner->used_ns = min_ns(runner->used_ns, (int64_t)(whole_ns * (double)runner->used_ns / total_ns));
    }
}

static int by_time_used(const void *a, const void *b) {
    return COMPARE(((const struct process_time *)b)->used_ns, ((const struct process_time *)a)->used_ns);
}

void runners_find(struct runners *runners, const struct process_times *times, int64_t now_ns) {
    if (runners->cpu_ns.count > MAX_REMEMBERED_THREADS)
        map_free(&runners->cpu_ns);
    ARRAY(struct process_time) suspects = {0};
    ARRAY_EACH (process, times->all)
        if (process->read_ns == now_ns && process->used_ns >= LEAST_USED_NS)
            ARRAY_PUSH(suspects, *process);
    ARRAY_SORT(suspects, by_time_used);
    runners->found.count = 0;
    for (size_t index = 0; index < suspects.count && index < MAX_SUSPECTS; index++)
        add_process(runners, &suspects.items[index], now_ns);
    ARRAY_FREE(suspects);
}

void runners_free(struct runners *runners) {
    ARRAY_FREE(runners->found);
    map_free(&runners->cpu_ns);
}
