/* From the processes that ran since the last sweep to their threads, each with its CPU and its share of the time. */
#pragma once

#include "recorder/sources/cpu/process_times.h"

/* Within this, what ran since the last sweep ran during the hitch. */
static const int64_t RECENT_NS = 60 * MILLISECOND;

struct runner {
    uint32_t pid, tid;
    char process[TASK_NAME_BYTES];
    struct task_stat stat;
    int64_t since_ns; /* it used `used_ns` from then until now */
    int64_t used_ns;
    bool is_inferred; /* that is long ago, and it is not running now */
};

typedef ARRAY(struct runner) runner_array;

/* A zeroed one is empty. */
struct runners {
    runner_array found;
    struct map cpu_ns; /* 1 + each thread's CPU time when it was last read, by id */
};

/* Replaces `found`. */
void runners_find(struct runners *runners, const struct process_times *times, int64_t now_ns);
void runners_free(struct runners *runners);
