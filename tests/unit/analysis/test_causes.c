#include "testing.h"

#include "base/units.h"
#include "story.h"

enum { LOCK = 0x1000, GO, DONE, TICK };

static struct story story;

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    return 0;
}

static int end(void **state) {
    (void)state;
    analysis_free(story.analysis);
    return 0;
}

static const struct hitch *finish(double work_ms) {
    story_end_frame(&story);
    story_smooth(&story, 20, work_ms);
    return story_hitch(&story);
}

static void assert_excess(const struct hitch *hitch, double ms) {
    assert_in_range(hitch->cause->excess_ns, story_ns(ms - 0.5), story_ns(ms + 0.5));
}

TEST(the_stack_is_where_the_excess_was_and_not_where_most_time_was) {
    story_smooth(&story, 80, 16);
    story_work(&story, GAME, 16, "update<late_path<main");
    story_work(&story, GAME, 6, "rebuild<late_path<main");
    const struct hitch *hitch = finish(16);
    assert_cause(hitch, KIND_CPU, "game", "rebuild");
    assert_excess(hitch, 6);
}

TEST(the_wait_for_the_next_refresh_is_the_effect) {
    story_smooth(&story, 80, 18);
    story_work(&story, GAME, 18, "update<main");
    story_wait(&story, GAME, 3, (struct event){.wait = JD_WAIT_SLEEP}, "back_off<main");
    const struct hitch *hitch = finish(18);
    assert_cause(hitch, KIND_SLEEP, "game", "back_off");
    assert_excess(hitch, 3);
}

static void spin_to_the_refresh(void) {
    double now_ms = story.now_ms[GAME];
    story_work(&story, GAME, STORY_PERIOD_MS - (double)((int)now_ms % STORY_PERIOD_MS), "clock_gettime<limit<main");
    story_present(&story);
}

TEST(a_limiter_that_spins_is_pacing_too) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 14, "update<main");
        if (frame == 80)
            story_wait(&story, GAME, 7, (struct event){.wait = JD_WAIT_READ}, "load<main");
        spin_to_the_refresh();
    }
    assert_cause(story_hitch(&story), KIND_IO, "game", "load");
}

TEST(the_kernels_waker_is_followed_where_no_wrapper_saw_one) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    story_work(&story, LOADER, 60, "inflate<load");
    story_work(&story, PHYSICS, 60, "step");
    story_event(&story, GAME, 42, (struct event){.type = EVENT_OFF_CPU, .waker = LOADER});
    story_usage(&story, GAME, 42, 0, 1, 0);
    assert_cause(finish(2), KIND_CPU, "loader", "inflate");
}

static void wait_unseen_on_a_futex(void) {
    story_event(&story, GAME, 41,
                (struct event){.type = EVENT_PROC_SAMPLE, .wait = JD_WAIT_FUTEX, .sync_object = LOCK});
    story_usage(&story, GAME, 42, 0, 1, 0);
}

TEST(the_one_busy_thread_is_inferred_to_be_the_waker) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_work(&story, LOADER, 60, "inflate<load");
    wait_unseen_on_a_futex();
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_true(hitch->cause->via[0].inferred);
}

TEST(of_two_busy_threads_neither_is_guessed_to_be_the_waker) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    story_work(&story, LOADER, 60, "inflate<load");
    story_work(&story, PHYSICS, 60, "step");
    wait_unseen_on_a_futex();
    assert_cause(finish(2), KIND_UNKNOWN, "game", NULL);
}

/* What perf tells of a thread that makes no wrapped call, and so reads no usage. */
static void work_unmeasured(uint32_t thread, int ms, const char *stack) {
    for (int done_ms = 0; done_ms < ms; done_ms += 4) {
        story.now_ms[thread] += 4;
        story_event(&story, thread, 0, (struct event){.type = EVENT_SAMPLE, .stack = story_stack(&story, stack)});
    }
}

static void be_absent(uint32_t thread, double ms, uint16_t flags) {
    story_event(&story, thread, ms, (struct event){.type = EVENT_OFF_CPU, .flags = flags});
    story.now_ms[thread] += ms;
}

TEST(perf_alone_tells_what_a_worker_did) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME] - 10;
    be_absent(LOADER, 10, 0);
    work_unmeasured(LOADER, 20, "inflate<load");
    be_absent(LOADER, 6, THREAD_RUNNABLE);
    work_unmeasured(LOADER, 20, "inflate<load");
    wait_unseen_on_a_futex();
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_excess(hitch, 36);
}

TEST(perf_outranks_the_totals_of_a_long_life) {
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_smooth(&story, 80, 2);
    story_usage(&story, LOADER, 1900, 200, 90, 0);
    story.now_ms[LOADER] = story.now_ms[GAME] - 10;
    be_absent(LOADER, 10, 0);
    work_unmeasured(LOADER, 44, "inflate<load");
    wait_unseen_on_a_futex();
    assert_cause(finish(2), KIND_CPU, "loader", "inflate");
}

TEST(samples_far_apart_prove_no_work) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME] - 4;
    work_unmeasured(LOADER, 4, "inflate<load");
    story.now_ms[LOADER] += 38;
    work_unmeasured(LOADER, 4, "inflate<load");
    wait_unseen_on_a_futex();
    assert_cause(finish(2), KIND_UNKNOWN, "game", NULL);
}

/* With no agent, usage is read only at presents, and only an overdue frame is looked at. */
static void smooth_without_agent(int frames) {
    while (frames--) {
        story_usage(&story, GAME, STORY_PERIOD_MS, 2, 1, 0);
        story_present(&story);
    }
}

static void see(double from_ms, double ms, struct event look) {
    look.type = EVENT_PROC_SAMPLE;
    story.now_ms[GAME] += from_ms;
    story_event(&story, GAME, ms, look);
    story.now_ms[GAME] -= from_ms;
}

TEST(a_limiter_that_was_seen_to_begin_is_not_blamed_for_earlier_time) {
    smooth_without_agent(80);
    see(21, 4, (struct event){.flags = THREAD_RUNNABLE});
    see(27, 12, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 40, 8, 1, 3);
    story_present(&story);
    smooth_without_agent(20);
    const struct hitch *hitch = story_hitch(&story);
    assert_cause(hitch, KIND_PREEMPTED, "game", NULL);
    assert_excess(hitch, 17);
}

TEST(nor_is_one_whose_beginning_the_recorder_missed) {
    smooth_without_agent(80);
    see(27, 12, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 40, 14, 3, 3);
    story_present(&story);
    smooth_without_agent(20);
    assert_cause(story_hitch(&story), KIND_CPU, "game", NULL);
}

static void pause_thread(uint32_t thread, double from_ms, double ms) {
    story.now_ms[thread] = story.now_ms[GAME] + from_ms;
    story_event(&story, thread, ms, (struct event){.type = EVENT_PAUSE, .text = "gc"});
}

TEST(a_pause_is_not_hidden_by_another_threads) {
    story_smooth(&story, 80, 2);
    pause_thread(LOADER, 4, 40);
    pause_thread(GAME, 0, 50);
    story_work(&story, GAME, 50, "collect<main");
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_PAUSE, "game", "collect");
    assert_excess(hitch, 50);
}

TEST(nor_by_a_short_one_inside_it) {
    story_smooth(&story, 80, 2);
    pause_thread(PHYSICS, 44, 2);
    pause_thread(LOADER, 0, 50);
    story_work(&story, LOADER, 50, "collect");
    story_usage(&story, GAME, 50, 0, 1, 0);
    assert_cause(finish(2), KIND_PAUSE, "loader", "collect");
}

/* PHYSICS stands for a runtime's own thread, which collects for 50 ms and then lets the others go. */
static const struct hitch *pause_on_behalf_of(uint32_t requester, double nap_ms) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    story_event(&story, requester, 50, (struct event){.type = EVENT_PAUSE, .text = "gc", .executor = PHYSICS});
    story_work(&story, PHYSICS, 50.05, "mark");
    story_release(&story, PHYSICS, GO);
    story_wait(&story, LOADER, 50.1, (struct event){.wait = JD_WAIT_CONDITION, .sync_object = GO}, "allocate<load");
    if (nap_ms > 0)
        story_wait(&story, GAME, nap_ms, (struct event){.wait = JD_WAIT_SLEEP}, "nap<main");
    story_wait(&story, GAME, 50.1 - nap_ms, (struct event){.wait = JD_WAIT_CONDITION, .sync_object = GO},
               "update<main");
    return finish(2);
}

TEST(a_pause_belongs_to_the_thread_that_asked_for_it) {
    const struct hitch *hitch = pause_on_behalf_of(LOADER, 0);
    assert_cause(hitch, KIND_PAUSE, "loader", "allocate");
    assert_int_equal(hitch->cause->via_count, 1);
    assert_excess(hitch, 50);
}

TEST(a_sleep_that_ends_inside_such_a_pause_is_no_cause) {
    const struct hitch *hitch = pause_on_behalf_of(LOADER, 35);
    assert_cause(hitch, KIND_PAUSE, "loader", "allocate");
    assert_excess(hitch, 50);
}

TEST(also_when_that_is_the_presenter) {
    const struct hitch *hitch = pause_on_behalf_of(GAME, 0);
    assert_cause(hitch, KIND_PAUSE, "game", "update");
    assert_int_equal(hitch->cause->via_count, 0);
}

TEST(a_sleep_that_outlasts_another_threads_pause_is_a_sleep) {
    story_smooth(&story, 80, 2);
    pause_thread(LOADER, 0, 50);
    story_work(&story, LOADER, 50, "collect");
    see(20, 49, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 70, 0, 1, 0);
    assert_cause(finish(2), KIND_SLEEP, "game", NULL);
}

static const struct hitch *poll_during_a_pause(double poll_ms, uint16_t flags) {
    story_smooth(&story, 80, 2);
    pause_thread(LOADER, 0, 50);
    story_work(&story, LOADER, 50, "collect");
    story_wait(&story, GAME, poll_ms, (struct event){.wait = JD_WAIT_POLL, .flags = flags}, "await_input<main");
    return finish(2);
}

TEST(a_call_in_which_a_collector_held_the_thread_leads_to_the_collector) {
    assert_cause(poll_during_a_pause(50, JD_WAIT_SUSPENDED), KIND_PAUSE, "loader", "collect");
}

TEST(unless_it_went_on_afterwards) {
    assert_cause(poll_during_a_pause(70, JD_WAIT_SUSPENDED), KIND_IO, "game", "await_input");
}

TEST(a_call_that_merely_ends_with_a_pause_is_not_put_down_to_it) {
    assert_cause(poll_during_a_pause(50, 0), KIND_IO, "game", "await_input");
}

TEST(many_small_reads_outweigh_one_computation) {
    story_smooth(&story, 80, 2);
    story_work(&story, GAME, 12, "think<main");
    for (int read = 0; read < 40; read++)
        story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_READ, .text = read % 2 ? "map.dat" : NULL},
                   read % 2 ? "load<main" : NULL);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_IO, "game", "load");
    assert_string_equal(hitch->cause->text, "map.dat");
    assert_excess(hitch, 40);
}

TEST(a_read_that_never_blocked_is_cpu) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 40, (struct event){.type = EVENT_WAIT, .wait = JD_WAIT_READ});
    story_work(&story, GAME, 40, "read<seed<main");
    assert_cause(finish(2), KIND_CPU, "game", "read");
}

TEST(the_path_follows_a_chain_of_waits) {
    story_smooth(&story, 80, 2);
    story_work(&story, GAME, 2, "update<main");
    story_hand_over(&story, GAME, LOADER, JD_WAIT_SEMAPHORE, GO);
    story_hand_over(&story, GAME, PHYSICS, JD_WAIT_SEMAPHORE, GO + 8);
    story_work(&story, LOADER, 50, "inflate<load");
    story_hand_over(&story, LOADER, PHYSICS, JD_WAIT_MUTEX, LOCK);
    story_work(&story, PHYSICS, 1, "step");
    story_hand_over(&story, PHYSICS, GAME, JD_WAIT_CONDITION, DONE);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_int_equal(hitch->cause->via_count, 2);
    assert_string_equal(hitch->cause->via[0].thread_group.name, "game");
    assert_int_equal(hitch->cause->via[0].wait, JD_WAIT_CONDITION);
    assert_string_equal(hitch->cause->via[1].thread_group.name, "physics");
    assert_int_equal(hitch->cause->via[1].wait, JD_WAIT_MUTEX);
}

TEST(of_two_waits_on_one_thread_the_one_that_held_the_frame_up_is_named) {
    story_smooth(&story, 80, 2);
    story_hand_over(&story, GAME, LOADER, JD_WAIT_SEMAPHORE, GO);
    story_work(&story, LOADER, 50, "inflate<load");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, LOCK);
    story_work(&story, LOADER, 1, "tidy<load");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_JOIN, DONE);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_int_equal(hitch->cause->via[0].wait, JD_WAIT_MUTEX);
}

TEST(a_busy_thread_is_not_blamed_for_more_than_it_held_the_lock) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_work(&story, GAME, 45, "rebuild<main");
    story_work(&story, LOADER, 45.2, "index");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, LOCK);
    assert_cause(finish(2), KIND_CPU, "game", "rebuild");
}

static void wait_for_ticker(void) {
    while (story.now_ms[LOADER] < story.now_ms[GAME])
        story_wait(&story, LOADER, STORY_PERIOD_MS, (struct event){.wait = JD_WAIT_SLEEP}, "tick");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_SEMAPHORE, TICK);
    story_present(&story);
}

TEST(a_thread_that_gives_the_beat_is_not_blamed_for_sleeping) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 2, "update<main");
        if (frame == 80)
            story_work(&story, GAME, 45, "rebuild<main");
        wait_for_ticker();
    }
    assert_cause(story_hitch(&story), KIND_CPU, "game", "rebuild");
}

TEST(timed_waits_until_a_wake_are_one_wait) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_wait(&story, LOADER, 42, (struct event){.wait = JD_WAIT_SLEEP}, "nap<hold_interpreter");
    for (int round = 0; round < 8; round++)
        story_wait(&story, GAME, 5,
                   (struct event){.wait = JD_WAIT_CONDITION, .sync_object = LOCK, .flags = JD_WAIT_TIMED_OUT},
                   "take<main");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_CONDITION, LOCK);
    assert_cause(finish(2), KIND_SLEEP, "loader", "nap");
}

TEST(the_interpreter_lock_is_followed_through_rounds_that_are_far_apart) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_work(&story, LOADER, 39.9, "match<check");
    for (int round = 0; round < 4; round++) {
        story_wait(&story, GAME, 5,
                   (struct event){.wait = JD_WAIT_INTERPRETER, .sync_object = LOCK, .flags = JD_WAIT_TIMED_OUT},
                   "main");
        story_usage(&story, GAME, 4, 0, 0, 1);
    }
    story_hand_over(&story, LOADER, GAME, JD_WAIT_INTERPRETER, LOCK);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_CPU, "loader", "match");
    assert_excess(hitch, 39.9 - 2); /* the frame lacks its usual work */
}

TEST(a_wait_that_nobody_ended_is_a_timeout) {
    story_smooth(&story, 80, 2);
    story_wait(&story, GAME, 42,
               (struct event){.wait = JD_WAIT_CONDITION, .sync_object = LOCK, .flags = JD_WAIT_TIMED_OUT},
               "gamepad<main");
    assert_cause(finish(2), KIND_TIMEOUT, "game", "gamepad");
}

TEST(sleeping_past_the_request_is_oversleep) {
    story_smooth(&story, 80, 2);
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_SLEEP, .flags = JD_WAIT_ASKED, .asked_ns = MILLISECOND},
               "nap<main");
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_OVERSLEEP, "game", "nap");
    assert_excess(hitch, 41);
}

TEST(time_off_the_cpu_with_no_block_is_preemption) {
    story_smooth(&story, 80, 2);
    story_usage(&story, GAME, 42, 2, 0, 3);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_PREEMPTED, "game", NULL);
    assert_int_equal(hitch->cause->extra_work_ns, 0);
}

TEST(a_long_job_that_is_starved_is_named_beside_the_starvation) {
    story_smooth(&story, 80, 2);
    for (int turn = 0; turn < 10; turn++) {
        story_usage(&story, GAME, 10, 0, 0, 1);
        story_work(&story, GAME, 4, "decode<load<main");
    }
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_PREEMPTED, "game", "decode");
    assert_in_range(hitch->cause->extra_work_ns, story_ns(37), story_ns(41));
}

TEST(a_block_that_nobody_saw_is_unknown) {
    story_smooth(&story, 80, 2);
    story_usage(&story, GAME, 42, 2, 1, 1);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_UNKNOWN, "game", NULL);
    assert_int_equal(hitch->cause->missing, MISSING_CALL);
}

TEST(a_block_that_was_seen_from_outside_is_named) {
    story_smooth(&story, 80, 2);
    story.now_ms[GAME] += 21;
    story_event(
        &story, GAME, 18,
        (struct event){.type = EVENT_PROC_SAMPLE, .wait = JD_WAIT_READ, .stack = story_stack(&story, "fgets<main")});
    story.now_ms[GAME] -= 21;
    story_usage(&story, GAME, 42, 2, 1, 1);
    const struct hitch *hitch = finish(2);
    assert_cause(hitch, KIND_IO, "game", "fgets");
    assert_excess(hitch, 40);
}

TEST(a_stop_outranks_what_it_interrupted) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 40, (struct event){.type = EVENT_STOP});
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_READ}, "load<main");
    assert_cause(finish(2), KIND_STOPPED, "game", NULL);
}

TEST(blocking_inside_the_present_is_the_drivers) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 62, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
    story_wait(&story, GAME, 62, (struct event){.wait = JD_WAIT_POLL}, "swap<main");
    assert_cause(finish(2), KIND_PRESENT, "game", "swap");
}

TEST(the_cause_has_the_zones_that_were_open) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 41, (struct event){.type = EVENT_ZONE, .text = "paths", .zone_depth = 1});
    story_event(&story, GAME, 42, (struct event){.type = EVENT_ZONE, .text = "ai"});
    story_work(&story, GAME, 42, "search<main");
    const struct cause *cause = finish(2)->cause;
    assert_int_equal(cause->zone_count, 2);
    assert_string_equal(cause->zones[0], "ai");
    assert_string_equal(cause->zones[1], "paths");
}

/* Events that overlap, contradict each other and come in any order. */
static void add_nonsense(uint64_t *seed, double from_ms) {
    static const uint16_t FLAGS[] = {0, 0, JD_WAIT_TIMED_OUT, JD_WAIT_RELOCKED, JD_WAIT_ASKED, THREAD_RUNNABLE};
    for (int count = 0; count < 300; count++) {
        uint32_t thread = (uint32_t)random_between(seed, GAME, DATABASE);
        story.now_ms[thread] = from_ms + (double)random_between(seed, 0, 60);
        struct event event = {.type = (uint8_t)random_between(seed, 0, EVENT_TYPES - 1),
                              .wait = (uint8_t)random_between(seed, 0, JD_WAITS - 1),
                              .flags = FLAGS[random_next(seed) % COUNT_OF(FLAGS)],
                              .blocks = (uint32_t)random_between(seed, 0, 2),
                              .preemptions = (uint32_t)random_between(seed, 0, 1),
                              .sync_object =
                                  (uint64_t)random_between(seed, 0, 3) | (random_next(seed) % 2 ? JD_OBJECT_SHARED : 0),
                              .wait_detail = random_next(seed) >> random_between(seed, 0, 63),
                              .stack = story_stack(&story, random_next(seed) % 2 ? "a<b<main" : "c")};
        bool is_instant = event.type == EVENT_RELEASE || event.type == EVENT_SAMPLE;
        story_event(&story, thread, is_instant ? 0 : (double)random_between(seed, 0, 6), event);
    }
}

TEST(the_parts_sum_to_the_interval_whatever_the_events) {
    for (uint64_t first = 1; first <= 200; first++) {
        uint64_t seed = first;
        analysis_free(story.analysis);
        story_begin(&story);
        story_smooth(&story, 70, 2);
        double start_ms = story.now_ms[GAME];
        add_nonsense(&seed, start_ms);
        story.now_ms[GAME] = start_ms + 55;
        finish(2);
    }
}

#define STORY(name) cmocka_unit_test_setup_teardown(name, begin, end)

static const struct stream_report *finish_kept(double from_ms, double until_ms) {
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(until_ms), .kept_from_ns = story_ns(from_ms)});
    return analysis_finish(story.analysis)->streams.items[0];
}

TEST(a_trifle_does_not_explain_a_frame_whose_detail_is_mostly_missing) {
    story_smooth(&story, 80, 2);
    double gap_ms = story.now_ms[GAME];
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(gap_ms), .kept_from_ns = 0});
    story.now_ms[GAME] += 50;
    story_work(&story, GAME, 3, "update<main");
    story_end_frame(&story);
    story_smooth(&story, 20, 2);
    const struct stream_report *stream = finish_kept(gap_ms + 50, story.now_ms[GAME]);
    assert_int_equal(stream->hitches.count, 1);
    assert_int_equal(stream->hitches.items->cause->kind, KIND_UNKNOWN);
    assert_int_equal(stream->hitches.items->cause->missing, MISSING_DETAIL);
}

TEST(work_in_the_loop_itself_does_not_swallow_other_causes) {
    static const char *const STACKS[] = {"ai<limit<main", "limit<main", "physics<limit<main", "main", "ai<limit<main"};
    for (size_t hitch = 0; hitch <= COUNT_OF(STACKS); hitch++) {
        for (int frame = 0; frame < 80; frame++)
            story_end_frame(&story);
        if (hitch < COUNT_OF(STACKS))
            story_work(&story, GAME, 50, STACKS[hitch]);
    }
    const struct stream_report *stream = finish_kept(0, story.now_ms[GAME]);
    assert_int_equal(stream->hitches.count, 5);
    assert_int_equal(stream->groups.count, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(the_stack_is_where_the_excess_was_and_not_where_most_time_was),
        STORY(the_wait_for_the_next_refresh_is_the_effect),
        STORY(a_limiter_that_spins_is_pacing_too),
        STORY(the_kernels_waker_is_followed_where_no_wrapper_saw_one),
        STORY(the_one_busy_thread_is_inferred_to_be_the_waker),
        STORY(of_two_busy_threads_neither_is_guessed_to_be_the_waker),
        STORY(perf_alone_tells_what_a_worker_did),
        STORY(perf_outranks_the_totals_of_a_long_life),
        STORY(samples_far_apart_prove_no_work),
        STORY(a_limiter_that_was_seen_to_begin_is_not_blamed_for_earlier_time),
        STORY(nor_is_one_whose_beginning_the_recorder_missed),
        STORY(a_pause_is_not_hidden_by_another_threads),
        STORY(nor_by_a_short_one_inside_it),
        STORY(a_pause_belongs_to_the_thread_that_asked_for_it),
        STORY(a_sleep_that_ends_inside_such_a_pause_is_no_cause),
        STORY(also_when_that_is_the_presenter),
        STORY(a_sleep_that_outlasts_another_threads_pause_is_a_sleep),
        STORY(a_call_in_which_a_collector_held_the_thread_leads_to_the_collector),
        STORY(unless_it_went_on_afterwards),
        STORY(a_call_that_merely_ends_with_a_pause_is_not_put_down_to_it),
        STORY(many_small_reads_outweigh_one_computation),
        STORY(a_read_that_never_blocked_is_cpu),
        STORY(the_path_follows_a_chain_of_waits),
        STORY(of_two_waits_on_one_thread_the_one_that_held_the_frame_up_is_named),
        STORY(a_busy_thread_is_not_blamed_for_more_than_it_held_the_lock),
        STORY(a_thread_that_gives_the_beat_is_not_blamed_for_sleeping),
        STORY(timed_waits_until_a_wake_are_one_wait),
        STORY(the_interpreter_lock_is_followed_through_rounds_that_are_far_apart),
        STORY(a_wait_that_nobody_ended_is_a_timeout),
        STORY(sleeping_past_the_request_is_oversleep),
        STORY(time_off_the_cpu_with_no_block_is_preemption),
        STORY(a_long_job_that_is_starved_is_named_beside_the_starvation),
        STORY(a_block_that_nobody_saw_is_unknown),
        STORY(a_block_that_was_seen_from_outside_is_named),
        STORY(a_stop_outranks_what_it_interrupted),
        STORY(blocking_inside_the_present_is_the_drivers),
        STORY(the_cause_has_the_zones_that_were_open),
        STORY(a_trifle_does_not_explain_a_frame_whose_detail_is_mostly_missing),
        STORY(work_in_the_loop_itself_does_not_swallow_other_causes),
        STORY(the_parts_sum_to_the_interval_whatever_the_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
