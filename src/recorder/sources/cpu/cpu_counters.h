/* What took a CPU other than a thread: interrupts and a hypervisor, by /proc/stat. */
#pragma once

#include "base/array.h"
#include "base/units.h"

/* Totals since boot, in steps of 10 ms. */
struct cpu_counter {
    int64_t idle_ns, interrupts_ns, stolen_ns;
};

struct cpu_counters {
    int64_t read_ns;
    ARRAY(struct cpu_counter) cpus; /* by number; zeros for one that is offline */
};

void read_cpu_counters(struct cpu_counters *counters, int64_t now_ns);
void parse_cpu_counters(struct cpu_counters *counters, const char *text);

/* Zeros for a CPU that either reading lacks. */
struct cpu_counter cpu_counter_rise(const struct cpu_counters *before, const struct cpu_counters *after, uint32_t cpu);
