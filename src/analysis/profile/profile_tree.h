/* A profile as a tree of calls, from the roots of the stacks inwards. */
#pragma once

#include "analysis/profile/profile.h"

struct profile_node {
    const char *name;                /* a function's, PROFILE_INCOMPLETE or a profile_stack_label; "" at the root */
    const struct location *location; /* some place in the function; null for the others */
    struct profile_amount self, total;
    bool recursive;                        /* it stands for its direct calls of itself too */
    ARRAY(struct profile_node *) children; /* by total time, most first */
};

/* The root's total is the whole. An inlined function is a child like any other. At most STACK_MAX_DEPTH + 3 levels. */
struct profile_node *profile_tree(const struct profile *profile, const struct profile_filter *filter);
void profile_tree_free(struct profile_node *root);
