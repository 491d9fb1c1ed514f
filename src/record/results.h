/* A program's question about its own profile, and the answer. wire/profile.h has the layout. */
#pragma once

#include "analysis/profile_functions.h"
#include "record/image.h"

struct results {
    profile_function_array rows;
    struct profile_amount all, counting;
    int64_t wall_ns;
    bool calls_lost;
};

/* For the collector: passes a JD_RECORD_PROFILE_RESET or JD_RECORD_PROFILE_QUESTION on to the keeper. */
void results_take(struct live_image *image, struct workbench *bench, const struct mark *mark);

/* For the keeper. Closes the question's descriptor. */
void results_write(const struct results *results, const struct request *question);
