#include "testing.h"

#include <semaphore.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/pipeline.h"

/* Batches are numbered from 1, by their times. */
struct run {
    struct pipeline pipeline;
    pthread_t workers[PIPELINE_WORKERS];
    int64_t unwound, retained, failing;
    int finishes, calls_wanted;
    bool is_out_of_order, holds_retention;
    sem_t unwinding_done, may_retain;
};

static bool unwind_stage(void *context, struct batch *batch, int64_t *again_ns) {
    struct run *run = context;
    if (batch && batch->time_ns == run->failing) {
        batch_free(batch);
        return false;
    }
    if (batch)
        run->is_out_of_order |= batch->time_ns != ++run->unwound;
    if (run->calls_wanted-- > 0)
        *again_ns = monotonic_ns() + MILLISECOND;
    sem_post(&run->unwinding_done);
    return true;
}

static bool start_stage(void *context) {
    (void)context;
    return true;
}

static bool retain_stage(void *context, struct batch *batch) {
    struct run *run = context;
    if (run->holds_retention && batch->time_ns == 1)
        sem_wait(&run->may_retain);
    run->retained += batch->time_ns == run->retained + 1;
    batch_free(batch);
    return true;
}

static bool finish_stage(void *context) {
    ((struct run *)context)->finishes++;
    return true;
}

static void *work(void *pipeline) {
    pipeline_work(pipeline);
    return NULL;
}

static void begin(struct run *run) {
    sem_init(&run->unwinding_done, 0, 0);
    sem_init(&run->may_retain, 0, 0);
    pipeline_prepare(&run->pipeline,
                     &(struct pipeline_stages){unwind_stage, start_stage, retain_stage, finish_stage, run});
    for (size_t index = 0; index < PIPELINE_WORKERS; index++)
        assert_int_equal(pthread_create(&run->workers[index], NULL, work, &run->pipeline), 0);
}

static void add(struct run *run, int64_t number) {
    struct batch *batch = allocate(sizeof *batch);
    batch->time_ns = number;
    pipeline_add(&run->pipeline, batch);
}

static void end(struct run *run, int64_t retained) {
    pipeline_add(&run->pipeline, NULL);
    for (size_t index = 0; index < PIPELINE_WORKERS; index++)
        pthread_join(run->workers[index], NULL);
    batch_list_free(&run->pipeline.unwinding.waiting);
    assert_false(run->is_out_of_order);
    assert_int_equal(run->retained, retained);
    assert_int_equal(run->finishes, 1);
}

TEST(batches_pass_both_stages_in_order) {
    struct run run = {0};
    begin(&run);
    for (int64_t number = 1; number <= 2000; number++)
        add(&run, number);
    end(&run, 2000);
}

TEST(unwinding_goes_on_while_retention_is_held_up) {
    struct run run = {.holds_retention = true};
    begin(&run);
    for (int64_t number = 1; number <= 5; number++) {
        add(&run, number);
        sem_wait(&run.unwinding_done);
    }
    sem_post(&run.may_retain);
    end(&run, 5);
}

TEST(calls_in_between_go_on_while_retention_is_held_up) {
    struct run run = {.calls_wanted = 3, .holds_retention = true};
    begin(&run);
    add(&run, 1);
    for (int calls = 0; calls < 4; calls++)
        sem_wait(&run.unwinding_done);
    sem_post(&run.may_retain);
    end(&run, 1);
}

TEST(what_came_before_a_failure_is_retained_and_finished) {
    struct run run = {.failing = 3};
    begin(&run);
    for (int64_t number = 1; number <= 5; number++)
        add(&run, number);
    end(&run, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_pass_both_stages_in_order),
        cmocka_unit_test(unwinding_goes_on_while_retention_is_held_up),
        cmocka_unit_test(calls_in_between_go_on_while_retention_is_held_up),
        cmocka_unit_test(what_came_before_a_failure_is_retained_and_finished),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
