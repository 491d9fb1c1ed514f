/* Chooses, among all that ran since the last look, what took one thread's CPU. It reads nothing itself. */
#pragma once

#include "model/outsider.h"
#include "recorder/sources/cpu/cpu_counters.h"
#include "recorder/sources/cpu/runners.h"

struct victim {
    uint32_t pid, tid;
    struct task_stat stat;
    uint32_t earlier_cpu;    /* at the last look in this hitch, or else the same as now */
    bool misses_idle_cpu;    /* its affinity keeps it off a CPU that was mostly idle */
    struct cpu_counter rise; /* of its CPU */
    int64_t rise_since_ns;
};

struct contender {
    struct outsider outsider; /* its name points into the runners */
    int64_t since_ns;
    int64_t taken_ns; /* by it and by all the others */
};

struct contender choose_contender(const struct victim *victim, const runner_array *runners, int64_t now_ns);
