/* Bounds the CPU time that a source spends on evidence about other processes, however many there are. */
#pragma once

#include <time.h>

#include "base/token_bucket.h"

/* Set the rate, in microseconds of CPU time, and zero the rest. */
struct cpu_budget {
    struct token_rate rate;
    struct token_bucket bucket;
    int64_t began_cpu_ns;
};

static inline int64_t own_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Returns false if the budget is spent. Otherwise the work may begin, and cpu_budget_end must follow it. */
static inline bool cpu_budget_begin(struct cpu_budget *budget, int64_t now_ns) {
    if (token_bucket_is_empty(budget->bucket, budget->rate, now_ns))
        return false;
    budget->began_cpu_ns = own_cpu_ns();
    return true;
}

static inline void cpu_budget_end(struct cpu_budget *budget, int64_t now_ns) {
    token_bucket_spend(&budget->bucket, budget->rate, (own_cpu_ns() - budget->began_cpu_ns) / MICROSECOND, now_ns);
}

static inline bool cpu_budget_is_half_full(const struct cpu_budget *budget, int64_t now_ns) {
    return !token_bucket_is_empty(budget->bucket, (struct token_rate){budget->rate.per_second, budget->rate.burst / 2},
                                  now_ns);
}
