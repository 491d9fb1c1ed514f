/* The CPU time of every process on the machine. Any user may read any process's CPU clock, in about a microsecond, so
 * two sweeps tell who ran between them. */
#pragma once

#include <time.h>

#include "base/map.h"
#include "recorder/launch/tasks.h"

struct process_time {
    uint32_t pid;
    clockid_t clock;
    int64_t cpu_ns;
    int64_t since_ns, read_ns; /* its last two readings */
    int64_t used_ns;           /* between those */
    int64_t active_ns;         /* the last reading at which it had used any */
    double usual_share;        /* of a CPU, averaged over its routine sweeps */
};

/* A zeroed one is empty. */
struct process_times {
    ARRAY(struct process_time) all;
    struct map pids;
    uint32_t last_pid; /* the newest id that the kernel had given out */
    int64_t searched_ns, listed_ns;
};

enum sweep {
    SWEEP_ROUTINE, /* all processes, to learn what is usual */
    SWEEP_ALL,
    SWEEP_ACTIVE, /* only those that are new, or that ran in the last seconds */
};

/* Those that were read have `now_ns` as their `read_ns`. */
void process_times_sweep(struct process_times *times, enum sweep sweep, int64_t now_ns);
void process_times_free(struct process_times *times);
