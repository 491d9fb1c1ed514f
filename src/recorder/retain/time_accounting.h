/* Keeps an account for each live thread, and hands every event to the right one. */
#pragma once

#include "recorder/retain/thread_account.h"

/* Set the first three members, and zero the rest. */
struct time_accounting {
    struct stack_pool *pool;
    sample_callback *on_sample;
    void *context;

    struct map processes, threads;
    struct map profiled_threads;
    struct map namesakes; /* by the hash of a name: how many processes of that name have been kept apart */
    struct catalog names;
    ARRAY(struct entry) ended; /* in the last batch; perf may yet have samples of them */
};

void time_accounting_add(struct time_accounting *accounting, const struct batch *batch);

/* Null for a thread that it does not know. */
const struct profiled_thread *time_accounting_thread(struct time_accounting *accounting, uint32_t process,
                                                     uint32_t serial);

/* Closes all accounts. */
void time_accounting_finish(struct time_accounting *accounting);

/* No weighted sample may be used after this. */
void time_accounting_free(struct time_accounting *accounting);
