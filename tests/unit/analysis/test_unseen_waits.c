/* Waits that no wrapped call shows: loops, locks with no known holder, and suspension by a collector. */
#include "testing.h"

#include "analysis/graph/wait_graph.h"
#include "story_test.h"

enum { LOCK = 0x1000, GO };

static void reach_the_hitch(void) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
}

/* `function`, in `module` and with those flags, called by `callers`. */
static const struct stack *stack_in(const char *function, const char *module, uint32_t flags,
                                    const struct stack *callers) {
    struct catalog *catalog = analysis_catalog(story.analysis);
    const char *none = catalog_string(catalog, "");
    struct location location = {catalog_string(catalog, function), none, catalog_string(catalog, module), none,
                                .flags = flags};
    return catalog_stack(catalog, callers, catalog_location(catalog, &location), false);
}

static const struct stack *in_libc(const char *function, const char *callers) {
    return stack_in(function, "libc.so.6", 0, story_stack(&story, callers));
}

static const struct stack *spin_loop(void) {
    return stack_in("wait_for_jobs", "", LOCATION_SPIN, story_stack(&story, "main"));
}

/* Runs with a sample every 4 ms, and none at the end. */
static void run(uint32_t thread, int ms, const struct stack *stack) {
    for (; ms > 4; ms -= 4) {
        story_usage(&story, thread, 4, 4, 0, 0);
        story_event(&story, thread, 0, (struct event){.type = EVENT_SAMPLE, .stack = stack});
    }
    story_usage(&story, thread, ms, ms, 0, 0);
}

static void nap(int count) {
    while (count--)
        story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_SLEEP, .flags = JD_WAIT_ASKED, .asked_ns = 1000000},
                   "nap<main");
}

static void do_job(uint32_t thread, double ms, const char *stack) {
    story_work(&story, thread, ms, stack);
    story_wait(&story, thread, 5, (struct event){.wait = JD_WAIT_SEMAPHORE, .sync_object = GO}, "idle");
}

static void assert_inferred(const struct hitch *hitch, enum jd_wait wait, const char *function) {
    assert_cause(hitch, KIND_CPU, "loader", function);
    assert_int_equal(hitch->cause->via_count, 1);
    assert_int_equal(hitch->cause->via[0].wait, wait);
    assert_true(hitch->cause->via[0].inferred);
}

static void assert_stays_in_game(const struct hitch *hitch, enum kind kind) {
    assert_cause(hitch, kind, "game", NULL);
    assert_int_equal(hitch->cause->via_count, 0);
}

/* ---- Loops ---- */

TEST(a_spin_leads_to_the_thread_that_finished_and_not_to_one_that_went_on) {
    reach_the_hitch();
    do_job(LOADER, 42, "inflate");
    do_job(PHYSICS, 55, "step");
    run(GAME, 42, spin_loop());
    assert_inferred(finish_story(2), JD_WAIT_SPIN, "inflate");
}

TEST(yielding_is_a_wait) {
    reach_the_hitch();
    do_job(LOADER, 42, "inflate");
    run(GAME, 42, in_libc("sched_yield", "main"));
    assert_inferred(finish_story(2), JD_WAIT_YIELD, "inflate");
}

TEST(a_worker_that_goes_back_to_spinning_has_finished) {
    reach_the_hitch();
    story_work(&story, LOADER, 40, "inflate");
    run(LOADER, 30, spin_loop());
    run(GAME, 42, spin_loop());
    assert_inferred(finish_story(2), JD_WAIT_SPIN, "inflate");
}

TEST(a_spin_that_outlasts_a_job_did_not_wait_for_it) {
    reach_the_hitch();
    do_job(LOADER, 34, "inflate");
    run(GAME, 42, spin_loop());
    assert_stays_in_game(finish_story(2), KIND_CPU);
}

TEST(work_that_ends_together_with_a_job_is_no_spin) {
    reach_the_hitch();
    do_job(LOADER, 42, "inflate");
    story_work(&story, GAME, 42, "skin<main");
    assert_stays_in_game(finish_story(2), KIND_CPU);
}

TEST(naps_lead_to_the_thread_that_finished_during_the_last) {
    reach_the_hitch();
    do_job(LOADER, 41.5, "inflate");
    nap(42);
    assert_inferred(finish_story(2), JD_WAIT_POLLING, "inflate");
}

TEST(a_last_nap_with_no_stack_does_not_join_the_limiters_sleep_to_the_loop) {
    reach_the_hitch();
    do_job(LOADER, 51.5, "inflate");
    nap(51);
    story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_SLEEP, .flags = JD_WAIT_ASKED, .asked_ns = 1000000},
               NULL);
    assert_inferred(finish_story(2), JD_WAIT_POLLING, "inflate");
}

TEST(a_limiters_sleep_with_the_loops_stack_is_no_part_of_the_loop) {
    reach_the_hitch();
    do_job(LOADER, 51.5, "inflate");
    for (int count = 0; count < 52; count++)
        story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_SLEEP}, "wait_for_jobs<main");
    story_wait(&story, GAME, 7, (struct event){.wait = JD_WAIT_SLEEP}, "wait_for_jobs<main");
    assert_inferred(finish_story(2), JD_WAIT_POLLING, "inflate");
}

TEST(nor_is_a_short_one_that_breaks_the_loops_pattern) {
    reach_the_hitch();
    do_job(LOADER, 57.5, "inflate");
    for (int count = 0; count < 59; count++) {
        double ms = count < 58 ? 1 : 1.5;
        story_wait(&story, GAME, ms,
                   (struct event){.wait = JD_WAIT_SLEEP, JD_WAIT_ASKED, .asked_ns = (uint64_t)story_ns(ms)},
                   "wait_for_jobs<main");
    }
    assert_inferred(finish_story(2), JD_WAIT_POLLING, "inflate");
}

TEST(one_sleep_is_no_polling) {
    reach_the_hitch();
    do_job(LOADER, 41.5, "inflate");
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_SLEEP}, "back_off<main");
    assert_stays_in_game(finish_story(2), KIND_SLEEP);
}

TEST(a_limiters_naps_stay_pacing_when_a_job_happens_to_end_with_them) {
    for (int frame = 0; frame < 100; frame++) {
        story.now_ms[LOADER] = story.now_ms[GAME];
        story_work(&story, GAME, 14, "update<main");
        if (frame == 80) {
            do_job(LOADER, 39.5, "inflate");
            story_wait(&story, GAME, 7, (struct event){.wait = JD_WAIT_READ}, "load<main");
        }
        nap(frame == 80 ? 19 : 6);
        story_present(&story);
    }
    assert_stays_in_game(story_hitch(&story), KIND_IO);
}

/* ---- Dead ends ---- */

static void block_on_a_futex(const struct stack *stack) {
    story_event(&story, GAME, 41,
                (struct event){.type = EVENT_PROC_SAMPLE, .wait = JD_WAIT_FUTEX, .sync_object = LOCK, .stack = stack});
    story_usage(&story, GAME, 42, 0, 1, 0);
}

static void block_in_libc(const char *function) {
    block_on_a_futex(stack_in("__lll_lock_wait_private", "libc.so.6", 0, in_libc(function, "main")));
}

TEST(the_allocators_lock_leads_to_the_thread_inside_the_allocator) {
    reach_the_hitch();
    run(LOADER, 60, in_libc("free", "unload"));
    do_job(PHYSICS, 42, "step");
    block_in_libc("malloc");
    assert_inferred(finish_story(2), JD_WAIT_FUTEX, NULL);
}

TEST(a_busy_thread_outside_the_allocator_does_not_hold_its_lock) {
    reach_the_hitch();
    do_job(PHYSICS, 42, "step");
    block_in_libc("malloc");
    assert_stays_in_game(finish_story(2), KIND_UNKNOWN);
}

TEST(another_lock_of_the_c_library_leads_to_the_thread_in_the_same_function) {
    reach_the_hitch();
    run(LOADER, 60, in_libc("localtime", "log_line"));
    story_work(&story, PHYSICS, 60, "step");
    block_in_libc("localtime");
    assert_inferred(finish_story(2), JD_WAIT_FUTEX, NULL);
}

TEST(of_two_busy_threads_the_one_that_did_something_unusual_is_inferred) {
    reach_the_hitch();
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME] - 100;
    story_work(&story, PHYSICS, 200, "step");
    story_work(&story, LOADER, 100, "stream<load");
    story_work(&story, LOADER, 42, "rehash<load");
    story_work(&story, LOADER, 58, "stream<load");
    block_on_a_futex(NULL);
    assert_inferred(finish_story(2), JD_WAIT_FUTEX, "rehash");
}

/* The wake of a wait on a futex, during which that many threads work and at whose end they all stop. */
static struct wake wake_among(uint32_t threads) {
    struct timelines timelines = {0};
    struct event events[] = {{story_ns(10), story_ns(51), 1, GAME, EVENT_PROC_SAMPLE, .wait = JD_WAIT_FUTEX},
                             {story_ns(10), story_ns(52), 1, GAME, EVENT_USAGE, .blocks = 1}};
    for (size_t index = 0; index < COUNT_OF(events); index++)
        timelines_add(&timelines, &(struct entry){ENTRY_EVENT, .event = events[index]});
    for (uint32_t thread = LOADER; thread < LOADER + threads; thread++) {
        struct event work = {story_ns(10), story_ns(52), 1, thread, EVENT_USAGE, .cpu_ns = (uint64_t)story_ns(42)};
        timelines_add(&timelines, &(struct entry){ENTRY_EVENT, .event = work});
    }
    struct wait_graph graph;
    wait_graph_open(&graph, &timelines, story_ns(10), story_ns(60));
    struct wake wake = wait_graph_intervals(&graph, thread_key(1, GAME))->items[0].wake;
    wait_graph_close(&graph);
    timelines_free(&timelines);
    return wake;
}

TEST(where_two_fit_both_are_named_and_where_three_fit_none_is) {
    assert_int_equal(wake_among(1).thread, thread_key(1, LOADER));
    assert_int_equal(wake_among(1).or_thread, 0);
    assert_int_equal(wake_among(2).thread, thread_key(1, LOADER));
    assert_int_equal(wake_among(2).or_thread, thread_key(1, PHYSICS));
    assert_int_equal(wake_among(3).thread, 0);
}

/* ---- Pauses ---- */

/* The loader parses for 42 ms, with a short collection in each. */
static void parse_and_collect(void) {
    for (int ms = 0; ms < 42; ms++) {
        story_event(&story, LOADER, 0.1, (struct event){.type = EVENT_PAUSE, .text = "gc"});
        story_work(&story, LOADER, 1, "parse");
    }
}

static void wait_for_the_interpreter(int rounds, uint16_t flags) {
    while (rounds--)
        story_wait(&story, GAME, 5.25, (struct event){.wait = JD_WAIT_INTERPRETER, .flags = flags, .sync_object = LOCK},
                   "tick<main");
}

TEST(the_interpreter_lock_leads_to_a_holder_that_collects) {
    reach_the_hitch();
    parse_and_collect();
    story_release(&story, LOADER, LOCK);
    wait_for_the_interpreter(7, JD_WAIT_TIMED_OUT);
    wait_for_the_interpreter(1, 0);
    assert_cause(finish_story(2), KIND_CPU, "loader", "parse");
}

TEST(the_interpreter_lock_may_be_given_up_between_two_rounds) {
    reach_the_hitch();
    parse_and_collect();
    wait_for_the_interpreter(8, JD_WAIT_TIMED_OUT);
    assert_inferred(finish_story(2), JD_WAIT_INTERPRETER, "parse");
}

TEST(a_wait_on_a_lock_outlives_the_holders_collections) {
    reach_the_hitch();
    parse_and_collect();
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_MUTEX, .sync_object = LOCK}, "tick<main");
    assert_inferred(finish_story(2), JD_WAIT_MUTEX, "parse");
}

TEST(a_suspension_inside_the_present_is_a_pause) {
    reach_the_hitch();
    story_event(&story, LOADER, 42, (struct event){.type = EVENT_PAUSE, .text = "gc"});
    story_work(&story, LOADER, 42, "collect");
    story_event(&story, GAME, 42,
                (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT, .flags = JD_WAIT_SUSPENDED});
    story_usage(&story, GAME, 42, 0, 1, 0);
    assert_cause(finish_story(2), KIND_PAUSE, "loader", "collect");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(a_spin_leads_to_the_thread_that_finished_and_not_to_one_that_went_on),
        STORY(yielding_is_a_wait),
        STORY(a_worker_that_goes_back_to_spinning_has_finished),
        STORY(a_spin_that_outlasts_a_job_did_not_wait_for_it),
        STORY(work_that_ends_together_with_a_job_is_no_spin),
        STORY(naps_lead_to_the_thread_that_finished_during_the_last),
        STORY(a_last_nap_with_no_stack_does_not_join_the_limiters_sleep_to_the_loop),
        STORY(a_limiters_sleep_with_the_loops_stack_is_no_part_of_the_loop),
        STORY(nor_is_a_short_one_that_breaks_the_loops_pattern),
        STORY(one_sleep_is_no_polling),
        STORY(a_limiters_naps_stay_pacing_when_a_job_happens_to_end_with_them),
        STORY(the_allocators_lock_leads_to_the_thread_inside_the_allocator),
        STORY(a_busy_thread_outside_the_allocator_does_not_hold_its_lock),
        STORY(another_lock_of_the_c_library_leads_to_the_thread_in_the_same_function),
        STORY(of_two_busy_threads_the_one_that_did_something_unusual_is_inferred),
        STORY(where_two_fit_both_are_named_and_where_three_fit_none_is),
        STORY(the_interpreter_lock_leads_to_a_holder_that_collects),
        STORY(the_interpreter_lock_may_be_given_up_between_two_rounds),
        STORY(a_wait_on_a_lock_outlives_the_holders_collections),
        STORY(a_suspension_inside_the_present_is_a_pause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
