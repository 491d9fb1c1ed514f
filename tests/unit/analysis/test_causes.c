#include "testing.h"

#include "base/units.h"
#include "story_test.h"

enum { LOCK = 0x1000, GO, DONE, TICK };

TEST(the_stack_is_where_the_excess_was_and_not_where_most_time_was) {
    story_smooth(&story, 80, 16);
    story_work(&story, GAME, 16, "update<late_path<main");
    story_work(&story, GAME, 6, "rebuild<late_path<main");
    const struct hitch *hitch = finish_story(16);
    assert_cause(hitch, KIND_CPU, "game", "rebuild");
    assert_excess(hitch, 6);
}

TEST(the_wait_for_the_next_refresh_is_the_effect) {
    story_smooth(&story, 80, 18);
    story_work(&story, GAME, 18, "update<main");
    story_wait(&story, GAME, 3, (struct event){.wait = JD_WAIT_SLEEP}, "back_off<main");
    const struct hitch *hitch = finish_story(18);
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

TEST(many_small_reads_outweigh_one_computation) {
    story_smooth(&story, 80, 2);
    story_work(&story, GAME, 12, "think<main");
    for (int read = 0; read < 40; read++)
        story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_READ, .text = read % 2 ? "map.dat" : NULL},
                   read % 2 ? "load<main" : NULL);
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_IO, "game", "load");
    assert_string_equal(hitch->cause->text, "map.dat");
    assert_excess(hitch, 40);
}

TEST(a_read_that_never_blocked_is_cpu) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 40, (struct event){.type = EVENT_WAIT, .wait = JD_WAIT_READ});
    story_work(&story, GAME, 40, "read<seed<main");
    assert_cause(finish_story(2), KIND_CPU, "game", "read");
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
    const struct hitch *hitch = finish_story(2);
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
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_int_equal(hitch->cause->via[0].wait, JD_WAIT_MUTEX);
}

TEST(a_busy_thread_is_not_blamed_for_more_than_it_held_the_lock) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME];
    story_work(&story, GAME, 45, "rebuild<main");
    story_work(&story, LOADER, 45.2, "index");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, LOCK);
    assert_cause(finish_story(2), KIND_CPU, "game", "rebuild");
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
    assert_cause(finish_story(2), KIND_SLEEP, "loader", "nap");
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
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_CPU, "loader", "match");
    assert_excess(hitch, 39.9 - 2); /* the frame lacks its usual work */
}

TEST(a_wait_that_nobody_ended_is_a_timeout) {
    story_smooth(&story, 80, 2);
    story_wait(&story, GAME, 42,
               (struct event){.wait = JD_WAIT_CONDITION, .sync_object = LOCK, .flags = JD_WAIT_TIMED_OUT},
               "gamepad<main");
    assert_cause(finish_story(2), KIND_TIMEOUT, "game", "gamepad");
}

TEST(sleeping_past_the_request_is_oversleep) {
    story_smooth(&story, 80, 2);
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_SLEEP, .flags = JD_WAIT_ASKED, .asked_ns = MILLISECOND},
               "nap<main");
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_OVERSLEEP, "game", "nap");
    assert_excess(hitch, 41);
}

TEST(time_off_the_cpu_with_no_block_is_preemption) {
    story_smooth(&story, 80, 2);
    story_usage(&story, GAME, 42, 2, 0, 3);
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_PREEMPTED, "game", NULL);
    assert_int_equal(hitch->cause->extra_work_ns, 0);
}

TEST(a_long_job_that_is_starved_is_named_beside_the_starvation) {
    story_smooth(&story, 80, 2);
    for (int turn = 0; turn < 10; turn++) {
        story_usage(&story, GAME, 10, 0, 0, 1);
        story_work(&story, GAME, 4, "decode<load<main");
    }
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_PREEMPTED, "game", "decode");
    assert_in_range(hitch->cause->extra_work_ns, story_ns(37), story_ns(41));
}

TEST(a_block_that_nobody_saw_is_unknown) {
    story_smooth(&story, 80, 2);
    story_usage(&story, GAME, 42, 2, 1, 1);
    const struct hitch *hitch = finish_story(2);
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
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_IO, "game", "fgets");
    assert_excess(hitch, 40);
}

TEST(a_stop_outranks_what_it_interrupted) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 40, (struct event){.type = EVENT_STOP});
    story_wait(&story, GAME, 42, (struct event){.wait = JD_WAIT_READ}, "load<main");
    assert_cause(finish_story(2), KIND_STOPPED, "game", NULL);
}

TEST(blocking_inside_the_present_is_the_drivers) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 62, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
    story_wait(&story, GAME, 62, (struct event){.wait = JD_WAIT_POLL}, "swap<main");
    assert_cause(finish_story(2), KIND_PRESENT, "game", "swap");
}

TEST(the_cause_has_the_zones_that_were_open) {
    story_smooth(&story, 80, 2);
    story_event(&story, GAME, 41, (struct event){.type = EVENT_ZONE, .text = "paths", .zone_depth = 1});
    story_event(&story, GAME, 42, (struct event){.type = EVENT_ZONE, .text = "ai"});
    story_work(&story, GAME, 42, "search<main");
    const struct cause *cause = finish_story(2)->cause;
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
        finish_story(2);
    }
}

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
        STORY(the_parts_sum_to_the_interval_whatever_the_events),
        STORY(a_trifle_does_not_explain_a_frame_whose_detail_is_mostly_missing),
        STORY(work_in_the_loop_itself_does_not_swallow_other_causes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
