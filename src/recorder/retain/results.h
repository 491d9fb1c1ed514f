/* The answer to a program's request about its own profile. wire/profile.h has the layout. */
#pragma once

#include "analysis/profile/profile_functions.h"
#include "recorder/batch/batch.h"

struct results {
    profile_function_array rows;
    struct profile_amount all, counting;
    int64_t wall_ns;
    bool calls_lost;
};

/* Closes the request's descriptor. */
void results_write(const struct results *results, const struct request *request);
