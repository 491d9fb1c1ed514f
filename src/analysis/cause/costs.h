/* What a frame's time went to, added up in the ways that late and on-time frames are compared: by kind of time, and
 * within a kind by thread role and by function. A function is counted wherever it is called from and on whichever
 * thread, since a late frame often reaches its ordinary work by another way. */
#pragma once

#include "analysis/cause/walked_frame.h"

/* A step, less what of it is excused as pacing. */
struct attributed_time {
    const struct step *step;
    int64_t ns;
};

typedef ARRAY(struct attributed_time) attributed_array;

int64_t attributed_total_ns(const attributed_array *times);

/* The times with one kind, one thread role and one stack. */
struct weighted_stack {
    uint64_t kind, role; /* a step_kind_key, and a role_in */
    const struct stack *stack;
    int64_t ns;
    bool is_sampled;   /* the stack is that of the nearest CPU sample, and so only an estimate */
    int64_t sample_ns; /* the time that the CPU samples with this very stack stand for */
};

typedef ARRAY(struct weighted_stack) weighted_stack_array;

/* `sample_period_ns` is the usual CPU time between two samples. The caller frees the result. */
weighted_stack_array weigh_stacks(const attributed_array *times, const struct walked_frame *frame,
                                  int64_t sample_period_ns);

/* Costs are a map from cost_key to nanoseconds. `kind` is a step_kind_key or ANY_KIND. `what` is a function_key, a
 * role, a zone's name, or one of the last two of these. */
enum { ANY_KIND, ZONE_KIND, WHOLE_KIND, WITH_STACK };

static inline uint64_t cost_key(uint64_t kind, uint64_t what) {
    return hash_mix(kind, what);
}

void costs_add(struct map *costs, uint64_t key, int64_t ns);

/* Adds `ns` under `kind` for the stack's role, and for each of its functions once, however often that recurs. */
void costs_add_stack(struct map *costs, uint64_t kind, const struct weighted_stack *stack, int64_t ns);

/* Adds the time that the presenting thread spent in each zone. */
void costs_add_zones(struct map *costs, const struct walked_frame *frame);

static inline int64_t cost_ns(const struct map *costs, uint64_t kind, uint64_t what) {
    return (int64_t)map_get(costs, cost_key(kind, what));
}

/* Sums over many frames' costs, from which each key's mean and variance follow. A zeroed one is empty. */
struct moments {
    struct map sums, squares;
    struct map frames; /* how many had the key at all */
};

/* `sign` is 1, or -1 to take back costs that were added before. */
void moments_add(struct moments *moments, const struct map *costs, int sign);

/* Adds `weight` times all of `more`, with its costs multiplied by `scale`. */
void moments_merge(struct moments *moments, const struct moments *more, double weight, double scale);
void moments_free(struct moments *moments);

struct cost_estimate {
    double mean_ns, variance; /* the latter in ns squared */
    double presence;          /* the share of frames that have the key at all */
};

/* `frames` is how many were added, each times its weight. */
struct cost_estimate moments_estimate(const struct moments *moments, uint64_t key, double frames);
