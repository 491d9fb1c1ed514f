/* From perf's news to events: samples, and each time that a recorded thread was off its CPU, with who ended that. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "recorder/perf/perf.h"

struct event;
struct live_process;
struct workbench;

/* A zeroed one, given its `perf`, is ready. */
struct scheduling {
    struct perf *perf;  /* null with none */
    struct map threads; /* by tid */
    ARRAY(uint32_t) ended[2];
    ARRAY(struct turn) turns;
    ARRAY(struct cpu_history) cpus;
    struct arena frames;
    int64_t samples_lost_ns; /* when that last happened */
    size_t samples_read;     /* in the last reading */
};

/* Ties a thread id to a recorded thread, from now until that ends. */
void scheduling_add_thread(struct scheduling *scheduling, struct live_process *process, uint32_t slot, uint32_t serial,
                           uint32_t tid);
void scheduling_end_thread(struct scheduling *scheduling, uint32_t tid);
void scheduling_end_process(struct scheduling *scheduling, const struct live_process *process);

/* A thread that runs a script samples itself, and perf's samples of it are then left out. */
void scheduling_note_own_sample(struct scheduling *scheduling, uint32_t tid, const struct event *sample);

/* Every process must have been drained since `until_ns`, so that its threads are known. */
void scheduling_read(struct workbench *bench, int64_t until_ns);

void scheduling_free(struct scheduling *scheduling);
