/* Plays made-up threads through the retention thread, and reads their profile back from the file. */
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

#include "analysis/profile/profile_functions.h"
#include "base/memory.h"
#include "base/units.h"
#include "formats/recording/file_reader.h"
#include "recorder/retain/retention.h"

enum { DEPTH = 6 };

struct take {
    char path[32];
    struct file_writer *file;
    struct analysis *live, *read;
    struct retention retention;
    struct batch *batch;
    uint64_t size, largest_pool;
};

static void begin(struct take *take, uint64_t max_size) {
    strcpy(take->path, "/tmp/judder-test-XXXXXX");
    take->file = file_writer_new(mkostemp(take->path, O_CLOEXEC), take->path, max_size, &(struct error){""});
    take->live = analysis_new(&(struct analysis_options){.summary_only = true});
    retention_start(&take->retention, take->file, take->live,
                    &(struct entry){ENTRY_RUN, SECOND, .run = {.command = ""}}, (struct frame_range){0});
    take->batch = allocate(sizeof *take->batch);
}

static void hand_over(struct take *take, int64_t time_ns) {
    take->batch->time_ns = time_ns;
    retention_add(&take->retention, take->batch);
    take->batch = allocate(sizeof *take->batch);
    if (take->retention.profiler.pool.bytes > take->largest_pool)
        take->largest_pool = take->retention.profiler.pool.bytes;
}

static const struct report *finish(struct take *take) {
    struct error error;
    struct stat file = {0};
    struct source source;
    retention_finish(&take->retention, &(struct end_entry){.processes = 1});
    assert_true(file_writer_close(take->file, &error) && !stat(take->path, &file));
    take->size = (uint64_t)file.st_size;
    retention_free(&take->retention);
    analysis_free(take->live);
    batch_free(take->batch);
    take->read = analysis_new(&(struct analysis_options){0});
    assert_true(source_open(&source, take->path, &error));
    assert_true(read_recording(&source, analysis_catalog(take->read), analysis_add, take->read, &error));
    source_close(&source);
    unlink(take->path);
    return analysis_finish(take->read);
}

/* Code outside any file is named by its address, so the outermost frame is called 0x1, 0x2 and so on. */
static void add_event(struct take *take, struct event event, uint64_t root, uint64_t *seed) {
    struct raw_stack *stack = allocate(raw_stack_size(DEPTH));
    stack->depth = !root ? 0 : seed ? DEPTH : 1;
    for (uint32_t depth = 0; depth < stack->depth; depth++)
        stack->frames[depth].address = depth + 1 == stack->depth ? root : (uint64_t)random_between(seed, 100, 3000);
    event.process = event.thread = 1;
    batch_add_event(take->batch, &event, batch_copy_stack(take->batch, stack));
    free(stack);
}

static int64_t total_ns(const struct report *report, const char *name, bool off_cpu) {
    profile_function_array rows = profile_functions(&report->profile, &(struct profile_filter){.off_cpu = off_cpu});
    int64_t ns = 0;
    ARRAY_EACH (row, rows)
        ns += strcmp(row->name, name) ? 0 : row->total.ns;
    ARRAY_FREE(rows);
    return ns;
}

/* No two stacks are alike. One function has the first quarter of the run, and another the rest. */
static void check_long_run(int64_t length_ns, int64_t period_ns, uint64_t max_size, uint64_t most_bytes, double error) {
    static struct take take;
    memset(&take, 0, sizeof take);
    uint64_t seed = 1;
    begin(&take, max_size);
    for (int64_t ns = period_ns; ns <= length_ns; ns += period_ns) {
        add_event(&take, (struct event){SECOND + ns, SECOND + ns, .type = EVENT_SAMPLE, .cpu_ns = (uint64_t)period_ns},
                  ns <= length_ns / 4 ? 1 : 2, &seed);
        if (ns % (100 * MILLISECOND) == 0)
            hand_over(&take, SECOND + ns);
    }
    const struct report *report = finish(&take);
    struct profile_sum sum = profile_sum(&report->profile, &(struct profile_filter){0});
    assert_int_equal(sum.all.ns, length_ns);
    assert_int_equal(sum.all.samples, length_ns / period_ns);
    assert_int_equal(report->profile.wall_ns, length_ns);
    assert_int_equal(report->run.segment > 0, max_size > 0);
    assert_true(fabs((double)total_ns(report, "0x1", false) / (double)length_ns - 0.25) < error);
    assert_in_range(take.size, 1, most_bytes);
    assert_in_range(take.largest_pool, 1, 4 << 20);
    analysis_free(take.read);
}

TEST(an_hour_takes_bounded_bytes_and_keeps_its_totals) {
    check_long_run(3600 * SECOND, 20 * MILLISECOND, 0, 1600000, 0.001);
}

TEST(a_flood_of_samples_takes_bounded_memory) {
    check_long_run(100 * SECOND, MILLISECOND / 2, 0, 2000000, 0.01);
}

TEST(totals_outlive_dropped_segments) {
    check_long_run(900 * SECOND, 20 * MILLISECOND, MAX_SIZE_LEAST, MAX_SIZE_LEAST, 0.15);
}

static struct event between(int64_t start_ms, int64_t end_ms, enum event_type type, enum jd_wait wait) {
    return (struct event){SECOND + start_ms * MILLISECOND, SECOND + end_ms * MILLISECOND, .type = (uint8_t)type,
                          .wait = (uint8_t)wait};
}

static void add_usage(struct take *take, int64_t start_ms, int64_t end_ms, int64_t cpu_ms, bool blocked) {
    struct event usage = between(start_ms, end_ms, EVENT_USAGE, JD_WAIT_NONE);
    usage.cpu_ns = (uint64_t)(cpu_ms * MILLISECOND);
    usage.blocks = blocked;
    add_event(take, usage, 0, NULL);
}

static void add_wait(struct take *take, int64_t start_ms, int64_t end_ms, enum jd_wait wait, uint64_t function) {
    add_event(take, between(end_ms, end_ms, EVENT_SAMPLE, wait), function, NULL);
    add_event(take, between(start_ms, end_ms, jd_wait_is_in_driver(wait) ? EVENT_DRIVER : EVENT_WAIT, wait), 0, NULL);
}

TEST(each_moment_of_a_thread_counts_once) {
    static struct take take;
    begin(&take, 0);
    /* A read that works for part of its time, and one that only works but is preempted. */
    add_usage(&take, 0, 10, 3, true);
    add_wait(&take, 0, 10, JD_WAIT_READ, 1);
    add_usage(&take, 10, 20, 6, false);
    add_wait(&take, 10, 20, JD_WAIT_READ, 2);
    /* A present that blocks by itself, and then on a mutex. */
    add_usage(&take, 20, 25, 0, true);
    add_usage(&take, 25, 40, 0, true);
    add_wait(&take, 25, 40, JD_WAIT_MUTEX, 3);
    add_usage(&take, 40, 41, 1, false);
    add_wait(&take, 20, 41, JD_WAIT_PRESENT, 4);
    /* Two blocks outside any wrapper, of which the first is seen from outside. */
    add_event(&take, between(45, 55, EVENT_PROC_SAMPLE, JD_WAIT_FUTEX), 5, NULL);
    add_usage(&take, 41, 61, 0, true);
    add_usage(&take, 61, 91, 0, true);
    hand_over(&take, 2 * SECOND);
    const struct report *report = finish(&take);
    static const struct {
        const char *name;
        int64_t ms;
    } EXPECTED[] = {{"0x1", 7},           {"0x2", 0}, {"0x3", 15}, {"0x4", 5}, {"0x5", 20}, {"[waiting for a CPU]", 4},
                    {"[unseen wait]", 30}};
    for (size_t index = 0; index < COUNT_OF(EXPECTED); index++)
        assert_int_equal(total_ns(report, EXPECTED[index].name, true), EXPECTED[index].ms * MILLISECOND);
    assert_int_equal(total_ns(report, "[no stack]", false), 10 * MILLISECOND);
    analysis_free(take.read);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_takes_bounded_bytes_and_keeps_its_totals),
        cmocka_unit_test(a_flood_of_samples_takes_bounded_memory),
        cmocka_unit_test(totals_outlive_dropped_segments),
        cmocka_unit_test(each_moment_of_a_thread_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
