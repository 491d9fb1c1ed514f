/* Reads a program's tables of calls, whose every byte may be wrong. wire/calls.h explains them. */
#pragma once

#include "base/map.h"
#include "recorder/batch/batch.h"

struct reader;

/* A zeroed one is ready. */
struct call_tables {
    ARRAY(struct watched_call) watched;
    ARRAY(uint8_t) is_watched;   /* a bit for each place in the segment where an entry may start */
    struct map function_numbers; /* 1 + the number that JOB_FUNCTION gave each function */
    size_t resume_at;            /* in `watched`, when a reading is under way */
    int64_t since_ns;            /* the calls that are not yet handed over came after this */
    int64_t began_ns, next_read_ns;
    uint32_t newest_thread; /* of those that the retention stage has been told of */
    bool thread_ended;      /* since the last reading; the retention stage soon forgets its name */
    bool has_skipped;
    bool noted_loss;
};

/* Adds the calls since the last reading to the batch, if a reading is due. */
void call_tables_read(struct reader *reader, bool last);

/* Every function that was ever called, with its calls in the profile since the last reset, in the batch's arena. */
struct call_list call_tables_since_reset(struct reader *reader);

void call_tables_free(struct reader *reader);
