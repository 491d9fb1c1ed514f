/* Counts of calls, as a recording has them. */
#pragma once

#include <string.h>

#include "model/catalog.h"
#include "wire/calls.h"

/* How often the threads of one name have called one function since the run began. Only a number's first entry in a
 * segment says which those are. */
struct calls_entry {
    uint32_t number;
    uint64_t outside, inside;     /* of the regions between jd_profile_start and jd_profile_stop */
    int64_t since_ns;             /* the calls that are new in this entry came after this */
    const struct stack *function; /* one frame */
    const char *process, *thread; /* as in struct spent_entry */
    const struct stack *routine;
    bool is_main;
    bool any_thread; /* it is not known which threads called it */
    uint32_t pid;    /* as in struct spent_entry */
};

static inline bool is_counting_calls(const struct stack *stack) {
    return stack && !strcmp(stack->location->function, JD_COUNTING_FUNCTION);
}
