/* A thread's states outside any wrapped call, from its usage, the recorder's /proc samples and perf's events. */
#pragma once

#include "analysis/graph/state_builder.h"

/* Covers the time up to `end_ns`, which lies inside `usage` and took `cpu_ns` of its CPU time. `waits` is how many
 * wrapped calls inside `usage` may have blocked. */
void add_measured_states(struct state_builder *builder, int64_t end_ns, const struct event *usage, int64_t cpu_ns,
                         size_t waits);

/* There is no usage while a thread is still blocked, where records were lost, or, with perf, while it makes no wrapped
 * call, as an OpenMP worker never does. */
void add_unmeasured_states(struct state_builder *builder, int64_t end_ns);
