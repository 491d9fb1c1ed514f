/* Who took each thread's CPU over the whole run, in bounded memory. */
#pragma once

#include "base/array.h"
#include "model/outsider.h"

/* A zeroed one is empty. */
struct contenders {
    ARRAY(struct contender_sum) sums;
};

/* Takes an EVENT_CONTENDER. */
void contenders_add(struct contenders *contenders, const struct event *event);
void contenders_free(struct contenders *contenders);

/* The one that took most from a thread, of those that were seen between the two times; or nobody. */
struct outsider main_contender(const struct contenders *contenders, uint64_t thread, int64_t from_ns, int64_t until_ns);
