/* What another process is doing, from two looks at it. */
#pragma once

#include "model/outsider.h"
#include "recorder/launch/tasks.h"

struct peer_reading {
    uint32_t pid;
    int64_t cpu_ns, read_ns;
    bool was_runnable;
    enum outsider_kind kind;
};

/* Updates `reading`, which must have its pid. `is_fresh` says that the last look was during the same wait. */
enum outsider_kind peer_state(struct peer_reading *reading, const struct task_stat *stat, bool is_fresh,
                              int64_t now_ns);
