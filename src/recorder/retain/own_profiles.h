/* The profile of each process that has called jd_profile_start, by function, for when it asks for the results. It is
 * apart from the recording's, which lags by seconds, covers all processes and is never reset. */
#pragma once

#include "recorder/retain/chunk_writer.h"

/* A zeroed one is empty. */
struct own_profiles {
    struct map by_process;
    struct catalog catalog; /* a place in each function */
    size_t row_count;       /* of them all */
};

/* Takes a batch's starts, stops, resets and samples, and then answers its requests. */
void own_profiles_add(struct own_profiles *profiles, struct chunk_writer *writer, const struct batch *batch);
void own_profiles_free(struct own_profiles *profiles);
