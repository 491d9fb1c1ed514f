/* Counts of calls, and joining them to a profile's rows. */
#pragma once

#include "analysis/profile/profile_functions.h"

/* Why a function with time has no count. They may be compared as pointers. */
extern const char UNCOUNTED_BEFORE_START[], UNCOUNTED_NOT_INSTRUMENTED[], UNCOUNTED_PART[], UNCOUNTED_THREAD[];

/* Calls by function. A zeroed one is empty. */
struct call_tally {
    ARRAY(struct tallied_function) functions;
    struct map places; /* 1 + the index of each, by its key */
};

/* Even no calls show that the function is instrumented. */
void call_tally_add(struct call_tally *tally, const struct location *function, uint64_t calls);

/* Gives each row its calls or the reason why it has none, and adds rows for the functions that were only called. */
void call_tally_join(const struct call_tally *tally, profile_function_array *rows);
void call_tally_free(struct call_tally *tally);

/* Takes an ENTRY_CALLS, for a profile of the time between `from_ns` and `to_ns`. */
void profile_add_calls(struct profile *profile, const struct entry *entry, int64_t from_ns, int64_t to_ns);

/* As call_tally_join, for rows that were made with that filter. Only CPU time brings rows of its own. */
void profile_join_calls(const struct profile *profile, const struct profile_filter *filter,
                        profile_function_array *rows);
