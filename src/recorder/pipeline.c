#include "recorder/pipeline.h"

#include "base/units.h"
#include "recorder/launch/clock.h"

void pipeline_prepare(struct pipeline *pipeline, const struct pipeline_stages *stages) {
    *pipeline = (struct pipeline){*stages, .unwind_again_ns = TIME_MAX};
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&pipeline->lock, NULL);
    for (size_t index = 0; index < PIPELINE_WORKERS; index++)
        pthread_cond_init(&pipeline->workers[index].woken, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

static bool is_free(const struct pipeline_stage *stage) {
    return !stage->is_busy && !stage->is_over;
}

static bool can_unwind(const struct pipeline *pipeline) {
    return is_free(&pipeline->unwinding) &&
           (pipeline->unwinding.waiting.first || pipeline->is_closed || monotonic_ns() >= pipeline->unwind_again_ns);
}

static bool can_retain(const struct pipeline *pipeline) {
    return is_free(&pipeline->retention) &&
           (pipeline->retention.waiting.first || !pipeline->has_started || pipeline->unwinding.is_over);
}

static bool is_over(const struct pipeline *pipeline) {
    return pipeline->unwinding.is_over && pipeline->retention.is_over;
}

/* Unlocks, and wakes a worker if there is work for it, or a call in between that it has set no alarm for. The first
 * worker is preferred, since its memory is warm. */
static void unlock_and_share_work(struct pipeline *pipeline) {
    bool has_work = can_unwind(pipeline) || can_retain(pipeline) || is_over(pipeline);
    struct pipeline_worker *chosen = NULL;
    for (struct pipeline_worker *worker = pipeline->workers; !chosen && worker < pipeline->workers + PIPELINE_WORKERS;
         worker++)
        if (worker->is_asleep &&
            (has_work || (is_free(&pipeline->unwinding) && pipeline->unwind_again_ns < worker->alarm_ns)))
            chosen = worker;
    if (chosen)
        chosen->is_asleep = false;
    pthread_mutex_unlock(&pipeline->lock);
    if (chosen)
        pthread_cond_signal(&chosen->woken);
}

static void unwind_next(struct pipeline *pipeline) {
    struct batch *batch = batch_list_pop(&pipeline->unwinding.waiting);
    if (!batch && pipeline->is_closed) {
        pipeline->unwinding.is_over = true;
        return;
    }
    pipeline->unwinding.is_busy = true;
    unlock_and_share_work(pipeline);
    int64_t again_ns = TIME_MAX;
    bool succeeded = pipeline->stages.unwind(pipeline->stages.context, batch, &again_ns);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->unwinding.is_busy = false;
    pipeline->unwinding.is_over = !succeeded;
    pipeline->unwind_again_ns = again_ns;
    if (batch && succeeded)
        batch_list_push(&pipeline->retention.waiting, batch);
}

static void retain_next(struct pipeline *pipeline) {
    const struct pipeline_stages *stages = &pipeline->stages;
    bool starts = !pipeline->has_started;
    struct batch *batch = starts ? NULL : batch_list_pop(&pipeline->retention.waiting);
    pipeline->has_started = pipeline->retention.is_busy = true;
    unlock_and_share_work(pipeline);
    bool succeeded = starts  ? stages->start(stages->context)
                     : batch ? stages->retain(stages->context, batch)
                             : stages->finish(stages->context);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->retention.is_busy = false;
    pipeline->retention.is_over = !succeeded || (!starts && !batch);
}

/* One alarm is enough. */
static void sleep_until_needed(struct pipeline *pipeline, struct pipeline_worker *self) {
    self->alarm_ns = is_free(&pipeline->unwinding) ? pipeline->unwind_again_ns : TIME_MAX;
    for (const struct pipeline_worker *other = pipeline->workers; other < pipeline->workers + PIPELINE_WORKERS; other++)
        if (other->is_asleep && other->alarm_ns <= self->alarm_ns)
            self->alarm_ns = TIME_MAX;
    self->is_asleep = true;
    if (self->alarm_ns == TIME_MAX)
        pthread_cond_wait(&self->woken, &pipeline->lock);
    else
        pthread_cond_timedwait(&self->woken, &pipeline->lock,
                               &(struct timespec){self->alarm_ns / SECOND, self->alarm_ns % SECOND});
    self->is_asleep = false;
}

void pipeline_work(struct pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->lock);
    struct pipeline_worker *self = &pipeline->workers[pipeline->worker_count++];
    while (!is_over(pipeline)) {
        if (can_unwind(pipeline))
            unwind_next(pipeline);
        else if (can_retain(pipeline))
            retain_next(pipeline);
        else
            sleep_until_needed(pipeline, self);
    }
    unlock_and_share_work(pipeline);
}

size_t pipeline_add(struct pipeline *pipeline, struct batch *batch) {
    pthread_mutex_lock(&pipeline->lock);
    if (batch)
        batch_list_push(&pipeline->unwinding.waiting, batch);
    pipeline->is_closed = !batch;
    size_t backlog_bytes = pipeline->unwinding.waiting.bytes + pipeline->retention.waiting.bytes;
    unlock_and_share_work(pipeline);
    return backlog_bytes;
}
