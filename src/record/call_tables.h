/* Reads a program's tables of calls, whose every byte may be wrong. wire/calls.h explains them. */
#pragma once

#include "base/map.h"
#include "record/batch.h"

struct live_image;
struct workbench;

/* A zeroed one is ready. */
struct call_tables {
    struct map places; /* 1 + an index in `watched`, by the entry's offset in the segment */
    ARRAY(struct watched_call) watched;
    int64_t read_ns, next_read_ns;
    uint32_t newest_thread; /* of those that the keeper has been told of */
    bool thread_ended;      /* since the last reading; the keeper soon forgets its name */
    bool noted_loss;
};

/* Adds the calls since the last reading to the batch, if a reading is due. */
void call_tables_read(struct live_image *image, struct workbench *bench, bool last);

/* Every function that was ever called, in the batch's arena. `inside` has its calls in the profile since the last
 * reset. */
struct call_list call_tables_since_reset(struct live_image *image, struct workbench *bench);

void call_tables_free(struct call_tables *tables, struct workbench *bench);
