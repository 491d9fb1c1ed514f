/* What /proc tells any user about any process or thread. None of it takes a lock of that process. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/units.h"

enum { TASK_NAME_BYTES = 64 };

struct task_stat {
    char name[TASK_NAME_BYTES];
    char state; /* R for runnable, D for an uninterruptible sleep, T or t if stopped, and so on */
    uint32_t parent;
    bool is_kernel_thread;
    int nice;
    uint32_t cpu; /* that it last ran on, or is queued for */
    int policy;
};

/* Returns false if the task has gone, is hidden, or has a file in an unknown format. */
bool read_task_stat(uint32_t pid, uint32_t tid, struct task_stat *stat);
bool parse_task_stat(const char *text, struct task_stat *stat);

/* The `state` alone, or '?' if it cannot be read. */
char read_task_state(uint32_t pid, uint32_t tid);
bool process_is_stopped(uint32_t pid);

/* The thread's CPU time, which lags by up to a tick while it runs. Negative if it cannot be read. */
int64_t read_task_cpu_ns(uint32_t pid, uint32_t tid);

typedef ARRAY(uint32_t) id_array;

/* Replaces `ids` with the first `most` numbers among a folder's names: processes, threads or descriptors. */
void list_ids(id_array *ids, size_t most, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* The number that follows `key` at the start of a line, as in /proc/vmstat; or -1. */
int64_t number_after(const char *text, const char *key);
