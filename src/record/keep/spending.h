/* A table of what threads spent time on, which can be made as small as need be without changing its totals. */
#pragma once

#include "record/keep/stack_pool.h"

/* Threads with one name and one start routine, in processes of one name. */
struct spender {
    uint32_t number; /* in order of appearance */
    const char *process, *thread;
    const struct raw_stack *routine;
    bool is_main;
};

/* As struct spent_entry, before its stack is named. */
struct expense {
    const struct spender *spender;
    const struct raw_stack *stack; /* may be null */
    int64_t ns;
    uint64_t samples;
    uint8_t during, activity, wait;
    bool in_stretch;
};

/* A zeroed one, given its pool, is empty. */
struct spending {
    struct stack_pool *pool;
    ARRAY(struct expense) rows; /* no two alike; each holds its stack */
    struct map places;          /* 1 + the index of each */
    uint64_t draws;             /* how many random numbers it has used */
};

void spending_add(struct spending *spending, const struct expense *expense);

/* Leaves about `most_rows`, and at least one for each thread and kind of time, whose totals stay exact. The heaviest
 * stay as they are. The others go into bundles of equal time, and one of each is drawn, by weight, to stand for the
 * bundle, so that every stack's time is still right on average. Time in hitches weighs `hitch_weight` times more. */
void spending_thin(struct spending *spending, size_t most_rows, double hitch_weight);

/* Puts the heaviest first. */
void spending_sort(struct spending *spending);

/* Leaves it empty. */
void spending_clear(struct spending *spending);
