/* Names the function behind hitches that each have too few samples to show it, by pooling those that look alike. */
#pragma once

#include "analysis/cause/candidate.h"

/* A hitch whose cause is not final yet. */
struct pooled_hitch {
    struct cause cause;
    uint64_t frame_number;
    int64_t lost_ns;    /* this cause's share */
    size_t tag;         /* the caller's own */
    uint64_t followers; /* later cycles that were late only because this one was */
};

/* A zeroed one is empty. */
struct pools {
    ARRAY(struct pool) all;
    size_t hitches;    /* in all of them */
    size_t latest;     /* the pool that was added to last */
    struct map proven; /* functions that some hitch named by its own samples, and that on-time frames lack */
};

/* Notes the cause of any hitch. Returns true if it was pooled, and its final cause is to come from pools_resolve. */
bool pools_add(struct pools *pools, const struct candidate *candidate, const struct frame_evidence *frame,
               struct pooled_hitch hitch);

/* Gives one more follower to the hitch that was pooled last. */
void pools_add_follower(struct pools *pools);

typedef void pooled_callback(void *context, const struct pooled_hitch *hitch);

/* Gives each pooled hitch, with the cause that the evidence so far allows. The pools stay as they are. */
void pools_resolve(const struct pools *pools, pooled_callback *on_hitch, void *context);

/* Forgets the hitches, which bounds the memory. */
void pools_clear(struct pools *pools);
void pools_free(struct pools *pools);
