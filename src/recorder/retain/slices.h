/* Writes the running profile a slice at a time, each thinned to fit a token bucket of bytes. */
#pragma once

#include "recorder/retain/chunk_writer.h"
#include "recorder/retain/profile_table.h"

struct slice {
    struct slice_entry head;
    int64_t end_ns;
    struct profile_table table;
    double row_bytes; /* what a row has lately taken in the file, with its names and stack */
};

struct slices {
    struct chunk_writer *writer;
    struct slice current; /* its end is when it is due */
    struct slice past;    /* all those before it, if segments may be dropped */
    int64_t first_ns;
    double budget_scale; /* 1 for the usual token bucket; 0 for no limit */
    double budget_bytes;
    int64_t refilled_ns;
};

/* `slices` must be zeroed. */
void slices_start(struct slices *slices, struct chunk_writer *writer, struct stack_pool *pool, int64_t time_ns,
                  double budget_scale);

/* All that was spent up to the current slice's end is in: writes it, or makes it longer if the token bucket is used up.
 */
void slices_advance(struct slices *slices);

/* Writes the last one. */
void slices_finish(struct slices *slices, int64_t end_ns);

/* For the opening of a segment: writes the sum of all so far. */
void slices_repeat(struct slices *slices);

/* Thins what is held, if that is much. With `halve`, it always does. */
void slices_limit_memory(struct slices *slices, bool halve);

void slices_free(struct slices *slices);
