/* Appends one thread's state intervals in order, for states.c and unwrapped_states.c. */
#pragma once

#include "analysis/graph/interval.h"
#include "analysis/graph/timeline.h"
#include "base/units.h"

/* Less time off the CPU than this cannot be told from the error of a reading. */
static const int64_t RESOLUTION_NS = 250 * MICROSECOND;
/* How long the state that one /proc sample found is taken to have lasted. */
static const int64_t PROC_SAMPLE_NS = 2 * MILLISECOND;

enum { FEWEST_MAJOR_FAULTS = 4 };

struct state_builder {
    interval_array *intervals;
    const struct thread_events *thread;
    int64_t start_ns, end_ns; /* the time that was asked for */
    int64_t done_ns;
};

/* Adds `interval` from where the last one ended up to `end_ns`. */
void builder_add(struct state_builder *builder, int64_t end_ns, struct state_interval interval);
void builder_add_kind(struct state_builder *builder, int64_t end_ns, enum kind kind);

/* As builder_add, with what perf knows of that time: who took the CPU, or where in the kernel the thread blocked. */
void builder_add_with_perf(struct state_builder *builder, int64_t end_ns, struct state_interval interval);

/* The longest time off the CPU of that sort that overlaps the two times, or null. */
const struct event *longest_off_cpu(const struct state_builder *builder, int64_t start_ns, int64_t end_ns,
                                    bool runnable);

enum kind kind_of_blocking(enum jd_wait wait, bool timed_out);

/* KIND_FAULTS if page faults account for most of the usage's CPU time, else KIND_CPU. */
enum kind kind_of_running(const struct event *usage);
