/* A profile by function. */
#pragma once

#include "analysis/profile/profile.h"

/* A function's own time includes what was inlined into it, as it does for perf and gprof, and `self` adds up to the
 * whole. An inlined function has a row too, with its total. */
struct profile_function {
    const char *name;
    const struct location *location; /* some place in it; null for a label such as "[no stack]" */
    uint64_t key;                    /* its function_key */
    struct profile_amount self, total;
    struct profile_amount inlined_self; /* in its own lines, where they count for another's `self` */
    int64_t incomplete_ns;              /* the part of `total` in stacks that were not unwound to their root */
    const char *wait;                   /* the label of all of its `self` off a CPU, if that has only one; or null */
    bool only_inlined;
    bool has_namesake; /* another row has its name */
    bool counted;      /* `calls` is known */
    uint64_t calls;
    const char *uncounted_reason; /* why a function has time but no calls; may be null */
};

typedef ARRAY(struct profile_function) profile_function_array;

/* By self time and then total time, most first. Recursion counts once a sample. The caller frees the array. */
profile_function_array profile_functions(const struct profile *profile, const struct profile_filter *filter);

/* Puts rows in that order and sets `has_namesake`, as is needed after adding some. */
void profile_functions_sort(profile_function_array *functions);
