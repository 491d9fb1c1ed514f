/* Outsiders, conditions of the machine and a slower CPU, on simulated events. */
#include "testing.h"

#include "analysis/compare/cause_changes.h"
#include "story_test.h"
#include "ui/text/sentence.h"

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 80, 4);
    return 0;
}

static const struct report *finish(void) {
    story_smooth(&story, 20, 4);
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    return analysis_finish(story.analysis);
}

static void assert_rows(const char *first, const char *second) {
    const group_array *groups = &finish()->streams.items[0]->groups;
    assert_int_equal(groups->count, second ? 2 : 1);
    for (size_t index = 0; index < groups->count; index++) {
        char *sentence = group_sentence(&groups->items[index]);
        assert_string_equal(sentence, index ? second : first);
        free(sentence);
    }
}

/* A look that begins where the game has got to. */
static void look(double ms, struct outsider outsider, double taken_ms) {
    struct event event = outsider_to_event(&outsider);
    event.cpu_ns = (uint64_t)story_ns(taken_ms);
    story_event(&story, GAME, ms, event);
}

static void lack_a_cpu(double ms) {
    story_usage(&story, GAME, ms, 0, 0, 1);
    story_smooth(&story, 10, 4);
}

static const struct outsider INDEXER = {OUTSIDER_PROCESS, .id = 41, "indexer"};

TEST(each_contender_has_its_row) {
    look(80, INDEXER, 78);
    lack_a_cpu(80);
    look(40, (struct outsider){OUTSIDER_OWN_THREAD, HANDICAP_IDLE_POLICY, .id = 7, "streamer"}, 39);
    lack_a_cpu(40);
    look(40, INDEXER, 39);
    lack_a_cpu(40);
    assert_rows("game had no CPU: the process indexer (pid 41) used it",
                "game had no CPU: the program's own thread streamer (tid 7) used it; game runs at idle priority "
                "(SCHED_IDLE)");
}

TEST(but_a_crowd_has_one_whoever_led_it) {
    look(40, (struct outsider){OUTSIDER_PROCESS, .flags = OUTSIDER_AMONG_OTHERS, 5, "ld"}, 39);
    lack_a_cpu(40);
    look(80, (struct outsider){OUTSIDER_PROCESS, .flags = OUTSIDER_AMONG_OTHERS, 6, "cc1"}, 78);
    lack_a_cpu(80);
    assert_rows("game had no CPU: the process cc1 (pid 6) and others used it", NULL);
}

TEST(and_that_row_is_never_put_down_to_its_leader_alone) {
    look(40, (struct outsider){OUTSIDER_PROCESS, .flags = OUTSIDER_AMONG_OTHERS, 5, "ld"}, 39);
    lack_a_cpu(40);
    look(80, (struct outsider){OUTSIDER_PROCESS, .flags = OUTSIDER_AMONG_OTHERS, 6, "cc1"}, 78);
    lack_a_cpu(80);
    look(40, (struct outsider){OUTSIDER_PROCESS, .id = 6, "cc1"}, 39);
    lack_a_cpu(40);
    assert_rows("game had no CPU: the process cc1 (pid 6) and others used it",
                "game had no CPU: the process cc1 (pid 6) used it");
}

TEST(nor_is_a_comparisons_row_which_adds_up_all_contenders) {
    look(80, INDEXER, 78);
    lack_a_cpu(80);
    look(40, (struct outsider){OUTSIDER_PROCESS, .id = 6, "cc1"}, 39);
    lack_a_cpu(40);
    const struct stream_report *stream = finish()->streams.items[0];
    cause_changes changes = compare_causes((const struct stream_report *[]){stream, stream}, 1);
    assert_int_equal(changes.count, 1);
    assert_int_equal(changes.items[0].frames[RUN_NEW], 2);
    assert_null(cause_change_example(&changes.items[0]).outsider.name);
    ARRAY_FREE(changes);
}

TEST(the_recorder_owns_up) {
    look(40, (struct outsider){OUTSIDER_PROCESS, .flags = OUTSIDER_IS_RECORDER, 5, "judder"}, 39);
    lack_a_cpu(40);
    assert_rows("game had no CPU: judder's own recorder used it", NULL);
}

TEST(a_contender_that_took_little_is_not_named) {
    look(80, INDEXER, 10);
    lack_a_cpu(80);
    assert_rows("game had no CPU", NULL);
}

TEST(nor_is_one_that_ran_beside_the_programs_own_work) {
    look(80, INDEXER, 80);
    story_work(&story, GAME, 80, "rebuild<main");
    assert_rows("game ran rebuild < main", NULL);
}

TEST(a_quota_comes_before_whoever_used_the_freed_cpu) {
    look(80, INDEXER, 80);
    look(80, (struct outsider){OUTSIDER_QUOTA, .name = "/games"}, 75);
    lack_a_cpu(80);
    assert_rows("game had no CPU: its cgroup /games had used up its CPU quota", NULL);
}

static void wait_for(uint8_t kind, double ms, uint16_t flags) {
    look(ms - 1, (struct outsider){kind, .id = 9, "server"}, 0);
    story_wait(&story, GAME, ms, (struct event){.wait = JD_WAIT_POLL, flags, .text = "a socket"}, "ask<main");
    story_smooth(&story, 10, 4);
}

TEST(each_state_of_a_peer_has_its_row) {
    wait_for(OUTSIDER_STOPPED_PEER, 80, 0);
    wait_for(OUTSIDER_BUSY_PEER, 40, 0);
    assert_rows("game waited for a socket in ask < main; at the other end, the process server (pid 9) was stopped",
                "game waited for a socket in ask < main; at the other end, the process server (pid 9) was busy");
}

TEST(a_wait_that_timed_out_has_no_peer) {
    wait_for(OUTSIDER_WAITING_PEER, 80, JD_WAIT_TIMED_OUT);
    assert_rows("game waited for a socket in ask < main", NULL);
}

TEST(round_trips_are_one_row_with_their_count) {
    for (int trip = 0; trip < 60; trip++) {
        look(0.5, (struct outsider){trip % 2 ? OUTSIDER_BUSY_PEER : OUTSIDER_WAITING_PEER, .id = 9, "server"}, 0);
        story_wait(&story, GAME, 1, (struct event){.wait = JD_WAIT_READ}, "ask<main");
    }
    assert_rows("game made 60 or more round trips in a frame to the process server (pid 9) in ask < main", NULL);
}

static void block_in_present(uint8_t inner) {
    story_event(&story, GAME, 80, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
    story_event(&story, GAME, 80, (struct event){.type = EVENT_PROC_SAMPLE, .wait = inner});
    story_usage(&story, GAME, 80, 0, 1, 0);
    story_smooth(&story, 10, 4);
}

TEST(a_present_waits_for_the_display_server_or_for_the_gpu) {
    for (int count = 0; count < 2; count++) {
        look(70, (struct outsider){OUTSIDER_STOPPED_PEER, .flags = OUTSIDER_IS_DISPLAY, 9, "weston"}, 0);
        block_in_present(JD_WAIT_POLL);
    }
    block_in_present(JD_WAIT_FENCE);
    assert_rows("game waited for the display server weston (pid 9); weston was stopped",
                "game waited for the GPU (the present)");
}

/* Eight hitches, 2 s apart. The machine swaps for `swapping_ms` from `offset_ms` after the start of each. */
static const struct report *swap_around_hitches(double offset_ms, double swapping_ms) {
    for (int hitch = 0; hitch < 8; hitch++) {
        int64_t since_ns = story_ns(story.now_ms[GAME] + offset_ms);
        analysis_add(story.analysis, &(struct entry){ENTRY_MACHINE, since_ns + story_ns(swapping_ms),
                                                     .machine = {since_ns, .watched = 1 << CONDITION_SWAPPING,
                                                                 .active = 1 << CONDITION_SWAPPING}});
        story_work(&story, GAME, 40, "rebuild<main");
        story_smooth(&story, 98, 4);
    }
    const struct report *report = finish();
    assert_int_equal(report->findings.items[0].kind, FINDING_PERIODIC);
    return report;
}

TEST(a_condition_that_goes_with_the_hitches_is_a_finding) {
    const struct report *report = swap_around_hitches(-100, 250);
    assert_int_equal(report->findings.count, 2);
    assert_int_equal(report->findings.items[1].machine.condition, CONDITION_SWAPPING);
    assert_int_equal(report->findings.items[1].machine.hitches_with, 8);
}

TEST(one_that_nearly_always_holds_is_neither_found_nor_ruled_out) {
    const struct report *report = swap_around_hitches(-900, 1800);
    assert_int_equal(report->findings.count, 1);
    assert_int_equal(report->machine.undecided, 1 << CONDITION_SWAPPING);
}

TEST(one_that_holds_at_other_times_is_ruled_out) {
    const struct report *report = swap_around_hitches(700, 250);
    assert_int_equal(report->findings.count, 1);
    assert_int_equal(report->machine.undecided, 0);
}

/* Samples come by the thread's CPU time, and so at other places in each frame. */
static void work_sampled(double ms, const char *stack) {
    static const double SAMPLE_MS = 3.9;
    static double until_sample_ms = SAMPLE_MS;
    while (ms >= until_sample_ms) {
        story_work(&story, GAME, until_sample_ms, stack);
        ms -= until_sample_ms;
        until_sample_ms = SAMPLE_MS;
    }
    story_usage(&story, GAME, ms, ms, 0, 0);
    until_sample_ms -= ms;
}

/* Returns the worst row's cause. */
static struct cause slow_down(int hitches, double think, double physics, double render) {
    for (int frame = 0; frame < 60 + 12 * hitches; frame++) {
        bool is_hitch = frame >= 60 && frame % 12 == 0;
        work_sampled(5 * (is_hitch ? think : 1), "think<main");
        work_sampled(6.3 * (is_hitch ? physics : 1), "physics<main");
        work_sampled(5 * (is_hitch ? render : 1), "render<main");
        story_end_frame(&story);
    }
    return finish()->streams.items[0]->groups.items[0].cause;
}

TEST(one_frame_shows_a_large_slowdown) {
    assert_float_equal(slow_down(1, 4, 4, 4).slowdown, 4, 0.1);
}

TEST(many_frames_show_a_smaller_one) {
    assert_float_equal(slow_down(40, 2, 2, 2).slowdown, 2, 0.15);
    assert_int_equal(analysis_so_far(story.analysis)->streams.items[0]->groups.count, 1);
}

TEST(functions_that_grew_unequally_are_none) {
    assert_float_equal(slow_down(40, 1, 4, 2).slowdown, 0, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, each_contender_has_its_row),
        STORY_AFTER(begin, but_a_crowd_has_one_whoever_led_it),
        STORY_AFTER(begin, and_that_row_is_never_put_down_to_its_leader_alone),
        STORY_AFTER(begin, nor_is_a_comparisons_row_which_adds_up_all_contenders),
        STORY_AFTER(begin, the_recorder_owns_up),
        STORY_AFTER(begin, a_contender_that_took_little_is_not_named),
        STORY_AFTER(begin, nor_is_one_that_ran_beside_the_programs_own_work),
        STORY_AFTER(begin, a_quota_comes_before_whoever_used_the_freed_cpu),
        STORY_AFTER(begin, each_state_of_a_peer_has_its_row),
        STORY_AFTER(begin, a_wait_that_timed_out_has_no_peer),
        STORY_AFTER(begin, round_trips_are_one_row_with_their_count),
        STORY_AFTER(begin, a_present_waits_for_the_display_server_or_for_the_gpu),
        STORY_AFTER(begin, a_condition_that_goes_with_the_hitches_is_a_finding),
        STORY_AFTER(begin, one_that_nearly_always_holds_is_neither_found_nor_ruled_out),
        STORY_AFTER(begin, one_that_holds_at_other_times_is_ruled_out),
        STORY_AFTER(begin, one_frame_shows_a_large_slowdown),
        STORY_AFTER(begin, many_frames_show_a_smaller_one),
        STORY_AFTER(begin, functions_that_grew_unequally_are_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
