/* A table of what threads spent time on, which can be made as small as need be without changing its totals. */
#pragma once

#include "recorder/retain/stack_pool.h"

/* Threads with one name and one start routine, in processes of one name. */
struct profiled_thread {
    uint32_t number; /* in order of appearance */
    const char *process, *thread;
    const struct raw_stack *routine;
    bool is_main;
    uint32_t pid;          /* as in struct spent_entry */
    uint64_t first_thread; /* a thread_key */
    bool several_threads;
};

/* As struct spent_entry, before its stack is named. */
struct weighted_sample {
    const struct profiled_thread *profiled_thread;
    const struct raw_stack *stack; /* may be null */
    int64_t ns;
    uint64_t samples;
    uint8_t during, activity, wait;
    bool in_region;
};

/* A zeroed one, given its pool, is empty. */
struct profile_table {
    struct stack_pool *pool;
    ARRAY(struct weighted_sample) rows; /* no two alike; each holds its stack */
    struct map places;                  /* 1 + the index of each */
    uint64_t draws;                     /* how many random numbers it has used */
};

void profile_table_add(struct profile_table *table, const struct weighted_sample *sample);

/* Leaves about `most_rows`, and at least one for each thread and kind of time, whose totals stay exact. The heaviest
 * stay as they are. The others go into bundles of equal time, and one of each is drawn, by weight, to stand for the
 * bundle, so that every stack's time is still right on average. Time in hitches weighs `hitch_weight` times more. */
void profile_table_thin(struct profile_table *table, size_t most_rows, double hitch_weight);

/* Puts the heaviest first. */
void profile_table_sort(struct profile_table *table);

/* Leaves it empty. */
void profile_table_clear(struct profile_table *table);
