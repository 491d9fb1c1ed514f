/* Takes batches through two stages, unwinding and then retention, each of which handles one batch at a time and in
 * order.
 *
 * There are two worker threads, and either may run either stage. One takes a batch through both, which costs a single
 * wake-up. The other is woken only if a batch comes meanwhile, so unwinding never waits for retention. */
#pragma once

#include <pthread.h>

#include "recorder/batch/batch.h"

enum { PIPELINE_WORKERS = 2 };

/* Each returns false if it failed, and its stage is then not called again, but for `finish` after a failed `unwind`. */
struct pipeline_stages {
    /* With a null batch it is a call in between, which `again_ns` had asked for. That is TIME_MAX, or is set to a time.
     */
    bool (*unwind)(void *context, struct batch *batch, int64_t *again_ns);
    bool (*start)(void *context); /* these three are the retention stage */
    bool (*retain)(void *context, struct batch *batch);
    bool (*finish)(void *context);
    void *context;
};

struct pipeline_stage {
    struct batch_list waiting;
    bool is_busy, is_over;
};

struct pipeline {
    struct pipeline_stages stages;
    pthread_mutex_t lock; /* guards what follows */
    struct pipeline_stage unwinding, retention;
    int64_t unwind_again_ns;
    bool has_started, is_closed;
    size_t worker_count;
    struct pipeline_worker {
        pthread_cond_t woken;
        bool is_asleep;
        int64_t alarm_ns;
    } workers[PIPELINE_WORKERS];
};

void pipeline_prepare(struct pipeline *pipeline, const struct pipeline_stages *stages);

/* The life of a worker thread. It returns once both stages are over. */
void pipeline_work(struct pipeline *pipeline);

/* A null batch says that no more will come. Returns the bytes that wait for either stage. */
size_t pipeline_add(struct pipeline *pipeline, struct batch *batch);
