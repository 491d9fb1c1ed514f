/* Tests whether a function takes longer in a pool of hitches than in the on-time frames just before them. */
#pragma once

#include "analysis/cause/baseline.h"

/* The on-time frames that one hitch was held against, by their numbers in the baseline. */
struct control_range {
    uint64_t first, end;
};

/* Set `kind`, and zero the rest. */
struct pool_statistics {
    uint64_t kind;
    struct moments hitches, controls;
    ARRAY(struct control_range) ranges; /* one for each hitch */
    double excess_ns;                   /* of the whole kind, summed */
    double sample_period_ns;
    double phase_cos, phase_sin; /* where in the kernel's tick each hitch began, summed */
};

void pool_statistics_add(struct pool_statistics *statistics, const weighted_stack_array *stacks,
                         const struct usual *usual, int64_t start_ns, int64_t excess_ns);
void pool_statistics_free(struct pool_statistics *statistics);

/* What the tests of all of a pool's functions share. */
struct pool_test {
    const struct pool_statistics *statistics;
    double hitches, controls; /* the latter is their effective number, since hitches share them */
    double mean_excess_ns, sample_period_ns;
    double usual_ns; /* of the whole kind, in the mean control */
    double bias_ns;  /* an error of sampling that more hitches do not average out */
};

struct pool_test pool_test_of(const struct pool_statistics *statistics);

struct growth {
    double excess_ns;     /* in the mean hitch */
    double presence;      /* the share of hitches with a sample in it */
    double ns_if_present; /* its mean time in those */
    double usual_ns;      /* its mean time in the controls */
    bool is_significant;
    bool is_new;   /* on-time frames hardly ever have it */
    bool is_short; /* it can fall between two samples */
};

struct growth test_function(const struct pool_test *test, const struct location *function);
