#include "recorder/sources/cpu/cpu_counters.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "recorder/launch/proc.h"

enum { STAT_BYTES = 64 << 10 };
enum { CPU_NUMBER, IDLE = 4, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, STOLEN, COLUMNS };

void parse_cpu_counters(struct cpu_counters *counters, const char *text) {
    int64_t tick_ns = SECOND / sysconf(_SC_CLK_TCK);
    counters->cpus.count = 0;
    while ((text = strstr(text, "\ncpu"))) {
        text += strlen("\ncpu");
        int64_t columns[COLUMNS];
        for (size_t column = 0; column < COLUMNS; column++)
            columns[column] = clamp_ns(strtoll(text, (char **)&text, 10), 0, TIME_MAX / tick_ns / 2);
        while (counters->cpus.count <= (size_t)columns[CPU_NUMBER] && counters->cpus.count < CPU_SETSIZE)
            ARRAY_PUSH(counters->cpus, (struct cpu_counter){0});
        if ((size_t)columns[CPU_NUMBER] < counters->cpus.count)
            counters->cpus.items[columns[CPU_NUMBER]] = (struct cpu_counter){
                (columns[IDLE] + columns[IO_WAIT]) * tick_ns,
                (columns[INTERRUPTS] + columns[SOFT_INTERRUPTS]) * tick_ns, columns[STOLEN] * tick_ns};
    }
}

void read_cpu_counters(struct cpu_counters *counters, int64_t now_ns) {
    char text[STAT_BYTES];
    proc_read(text, sizeof text, "/proc/stat");
    parse_cpu_counters(counters, text);
    counters->read_ns = now_ns;
}

struct cpu_counter cpu_counter_rise(const struct cpu_counters *before, const struct cpu_counters *after, uint32_t cpu) {
    if (cpu >= before->cpus.count || cpu >= after->cpus.count)
        return (struct cpu_counter){0};
    const struct cpu_counter *first = &before->cpus.items[cpu], *second = &after->cpus.items[cpu];
    return (struct cpu_counter){second->idle_ns - first->idle_ns, second->interrupts_ns - first->interrupts_ns,
                                second->stolen_ns - first->stolen_ns};
}
