#include "recorder/sources/cpu/contender.h"

#include <sched.h>
#include <unistd.h>

static const int64_t LEAST_TAKEN_NS = MILLISECOND;

/* The program's own threads come and go in every frame, so for them an old reading proves nothing. */
static bool contends(const struct runner *runner, const struct victim *victim) {
    return runner->tid != victim->tid && !(runner->is_inferred && runner->pid == victim->pid) &&
           (runner->stat.cpu == victim->stat.cpu || runner->stat.cpu == victim->earlier_cpu);
}

static const char *name_of(const struct runner *runner, const struct victim *victim) {
    return runner->pid == victim->pid ? runner->stat.name : runner->process;
}

static uint32_t id_of(const struct runner *runner, const struct victim *victim) {
    return runner->pid == victim->pid ? runner->tid : runner->pid;
}

static bool is_real_time(const struct task_stat *stat) {
    return stat->policy == SCHED_FIFO || stat->policy == SCHED_RR || stat->policy == SCHED_DEADLINE;
}

static enum handicap handicap_against(const struct victim *victim, const struct task_stat *other) {
    if (victim->stat.policy == SCHED_IDLE && other->policy != SCHED_IDLE)
        return HANDICAP_IDLE_POLICY;
    if (is_real_time(other) && !is_real_time(&victim->stat))
        return HANDICAP_REAL_TIME;
    if (victim->stat.nice > other->nice)
        return HANDICAP_NICE;
    return victim->misses_idle_cpu ? HANDICAP_AFFINITY : HANDICAP_NONE;
}

/* A build's compilers are many processes with one name, and count as one contender. */
static struct contender with_namesakes(const struct runner *runner, const struct victim *victim,
                                       const runner_array *runners) {
    enum outsider_kind kind = runner->pid == victim->pid      ? OUTSIDER_OWN_THREAD
                              : runner->stat.is_kernel_thread ? OUTSIDER_KERNEL_THREAD
                                                              : OUTSIDER_PROCESS;
    struct contender found = {{(uint8_t)kind, (uint8_t)handicap_against(victim, &runner->stat), OUTSIDER_INFERRED,
                               id_of(runner, victim), name_of(runner, victim)},
                              runner->since_ns,
                              0};
    ARRAY_EACH (other, *runners) {
        if (!contends(other, victim) || (other->pid == victim->pid) != (runner->pid == victim->pid) ||
            strcmp(name_of(other, victim), found.outsider.name) != 0)
            continue;
        found.taken_ns += other->used_ns;
        found.outsider.id = id_of(other, victim) == found.outsider.id ? found.outsider.id : 0;
        found.outsider.flags = other->is_inferred ? found.outsider.flags : 0;
    }
    return found;
}

/* One that was seen at it comes before any that is only inferred. */
static bool is_stronger(const struct contender *one, const struct contender *other) {
    bool is_seen = !one->outsider.flags && one->taken_ns >= LEAST_TAKEN_NS;
    bool other_is_seen = !other->outsider.flags && other->taken_ns >= LEAST_TAKEN_NS;
    return is_seen != other_is_seen ? is_seen : one->taken_ns > other->taken_ns;
}

static struct contender strongest_thread(const struct victim *victim, const runner_array *runners) {
    struct contender strongest = {0};
    int64_t seen_ns = 0, all_ns = 0;
    ARRAY_EACH (runner, *runners) {
        if (!contends(runner, victim))
            continue;
        all_ns += runner->used_ns;
        seen_ns += runner->is_inferred ? 0 : runner->used_ns;
        struct contender contender = with_namesakes(runner, victim, runners);
        if (is_stronger(&contender, &strongest))
            strongest = contender;
    }
    int64_t total_ns = max_ns(strongest.outsider.flags ? all_ns : seen_ns, strongest.taken_ns);
    if (strongest.taken_ns < total_ns / 3 * 2)
        strongest.outsider.flags |= OUTSIDER_AMONG_OTHERS;
    if (strongest.outsider.kind == OUTSIDER_PROCESS && strongest.outsider.id == (uint32_t)getpid())
        strongest.outsider.flags |= OUTSIDER_IS_RECORDER;
    strongest.taken_ns = total_ns;
    return strongest;
}

struct contender choose_contender(const struct victim *victim, const runner_array *runners, int64_t now_ns) {
    struct contender found = strongest_thread(victim, runners);
    bool is_stolen = victim->rise.stolen_ns > victim->rise.interrupts_ns;
    int64_t unthreaded_ns = is_stolen ? victim->rise.stolen_ns : victim->rise.interrupts_ns;
    /* These counters move in steps of 10 ms, which small amounts may have added up to over a long time. */
    if (unthreaded_ns > 2 * found.taken_ns)
        found = (struct contender){{is_stolen ? OUTSIDER_HYPERVISOR : OUTSIDER_INTERRUPTS,
                                    .flags = now_ns - victim->rise_since_ns > RECENT_NS ? OUTSIDER_INFERRED : 0},
                                   victim->rise_since_ns,
                                   unthreaded_ns};
    return found.taken_ns >= LEAST_TAKEN_NS ? found : (struct contender){0};
}
