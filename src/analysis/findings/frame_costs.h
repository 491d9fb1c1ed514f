/* What a thread's mean frame consists of in one part of a run, held against an earlier part. */
#pragma once

#include "analysis/findings/digest.h"
#include "analysis/findings/finding.h"
#include "analysis/findings/pace.h"

/* A row's time in a mean frame. */
struct cost_term {
    const struct digest_row *row;
    double ns;
    double variance; /* of `ns`, from sampling */
    bool is_earlier;
};

struct frame_costs {
    ARRAY(struct cost_term) terms; /* empty if the profile does not cover the thread */
    bool is_compared;              /* the profile covers the earlier part too */
};

typedef bool row_filter(const struct digest_row *row);

/* `earlier` may be null. The caller frees `terms`. */
struct frame_costs frame_costs_of(const struct digest *digest, const struct digest_thread *thread,
                                  const struct pace_segment *part, const struct pace_segment *earlier);

/* The time in a mean frame of the rows that pass the filter. */
double frame_costs_sum_ns(const struct frame_costs *costs, row_filter *filter);

/* The largest cost among the rows that pass the filter, or with an earlier part the cost that grew most. */
struct frame_cost frame_costs_leader(const struct frame_costs *costs, row_filter *filter);

/* The other thread of the same process that ran most in the part; null if there is none. */
const struct digest_thread *busiest_other_thread(const struct digest *digest, const struct digest_thread *thread,
                                                 const struct pace_segment *part);
