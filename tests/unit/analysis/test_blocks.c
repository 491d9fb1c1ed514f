/* Waits for the address space's lock, and major faults. */
#include "story_test.h"
#include "testing.h"

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    return 0;
}

static const struct hitch *finish(void) {
    story_work(&story, GAME, 2, "update<main");
    story_end_frame(&story);
    story_smooth(&story, 20, 2);
    return story_hitch(&story);
}

static const struct stack *in_c_library(const char *function, const char *callers) {
    struct catalog *catalog = analysis_catalog(story.analysis);
    const char *none = catalog_string(catalog, "");
    struct location location = {catalog_string(catalog, function), none, catalog_string(catalog, "libc.so.6"), none,
                                .line = 0};
    return catalog_stack(catalog, story_stack(&story, callers), catalog_location(catalog, &location), false);
}

/* The sampling signal comes only as the call returns. */
static void stay_in_kernel(uint32_t thread, const char *function, const char *callers) {
    story_usage(&story, thread, 42, 42, 0, 0);
    story_event(&story, thread, 0, (struct event){.type = EVENT_SAMPLE, .stack = in_c_library(function, callers)});
}

static const struct hitch *wait_for_lock(const char *process) {
    story_event(&story, GAME, 41,
                (struct event){.type = EVENT_PROC_SAMPLE,
                               .wait = JD_WAIT_ADDRESS_SPACE,
                               .stack = in_c_library("mmap", NULL),
                               .text = process});
    story_usage(&story, GAME, 42, 0, 1, 0);
    return finish();
}

TEST(the_thread_that_changed_mappings_held_the_lock) {
    stay_in_kernel(LOADER, "munmap", "drop_archive");
    stay_in_kernel(PHYSICS, "read", "load_hull");
    const struct hitch *hitch = wait_for_lock(NULL);
    assert_cause(hitch, KIND_CPU, "loader", "drop_archive");
    assert_true(hitch->cause->via[0].inferred);
}

TEST(a_thread_that_was_only_busy_is_not_taken_for_the_holder) {
    story_work(&story, PHYSICS, 42, "step");
    assert_cause(wait_for_lock(NULL), KIND_IO, "game", "mmap");
}

TEST(where_samples_are_blind_to_the_kernel_the_unsampled_thread_held_the_lock) {
    story_usage(&story, LOADER, 42, 42, 0, 0);
    story_work(&story, PHYSICS, 42, "step");
    assert_cause(wait_for_lock(NULL), KIND_CPU, "loader", NULL);
}

TEST(a_process_that_was_seen_to_hold_the_lock_is_named) {
    story_usage(&story, LOADER, 42, 42, 0, 0);
    const struct hitch *hitch = wait_for_lock("the process top");
    assert_cause(hitch, KIND_IO, "game", "mmap");
    assert_string_equal(hitch->cause->text, "the process top");
}

static void fault(double ms, const char *stack) {
    story_event(&story, GAME, ms,
                (struct event){.type = EVENT_USAGE, .cpu_ns = 4000000, .major_faults = 100, .blocks = 100});
    story.now_ms[GAME] += ms;
    story_event(&story, GAME, 0, (struct event){.type = EVENT_SAMPLE, .stack = story_stack(&story, stack)});
}

TEST(short_major_faults_are_one_cause_with_their_cpu_time_and_their_file) {
    for (int step = 0; step < 5; step++) {
        if (step == 3)
            story_event(&story, GAME, 18, (struct event){.type = EVENT_FAULTED_FILE, .text = "big.ttf"});
        fault(9, "glyphs<main");
    }
    const struct hitch *hitch = finish();
    assert_cause(hitch, KIND_FAULTS, "game", "glyphs");
    assert_string_equal(hitch->cause->text, "big.ttf");
    assert_in_range(hitch->cause->excess_ns, story_ns(44), story_ns(48));
}

TEST(the_last_faults_do_not_go_to_the_function_that_was_sampled_next) {
    fault(20, "glyphs<main");
    fault(20, "glyphs<main");
    fault(60, "update<main");
    const struct hitch *hitch = finish();
    assert_cause(hitch, KIND_FAULTS, "game", "glyphs");
    assert_in_range(hitch->cause->excess_ns, story_ns(95), story_ns(102));
}

TEST(faults_that_no_sample_fell_among_name_no_function) {
    fault(50, "update<main");
    const struct hitch *hitch = finish();
    assert_cause(hitch, KIND_FAULTS, "game", NULL);
    assert_string_equal(hitch->cause->stack ? hitch->cause->stack->location->function : "main", "main");
}

static void run_until_sample(double ms, const char *stack) {
    story_usage(&story, GAME, ms, ms, 0, 0);
    story_event(
        &story, GAME, 0,
        (struct event){.type = EVENT_SAMPLE, .cpu_ns = (uint64_t)story_ns(ms), .stack = story_stack(&story, stack)});
}

TEST(a_long_system_call_is_not_shared_with_the_function_before_it) {
    for (int step = 0; step < 6; step++)
        run_until_sample(4, "inflate<main");
    run_until_sample(60, "munmap<main");
    assert_cause(finish(), KIND_CPU, "game", "munmap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, the_thread_that_changed_mappings_held_the_lock),
        STORY_AFTER(begin, a_thread_that_was_only_busy_is_not_taken_for_the_holder),
        STORY_AFTER(begin, where_samples_are_blind_to_the_kernel_the_unsampled_thread_held_the_lock),
        STORY_AFTER(begin, a_process_that_was_seen_to_hold_the_lock_is_named),
        STORY_AFTER(begin, short_major_faults_are_one_cause_with_their_cpu_time_and_their_file),
        STORY_AFTER(begin, the_last_faults_do_not_go_to_the_function_that_was_sampled_next),
        STORY_AFTER(begin, faults_that_no_sample_fell_among_name_no_function),
        STORY_AFTER(begin, a_long_system_call_is_not_shared_with_the_function_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
