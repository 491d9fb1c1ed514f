/* What a name needs as evidence, and frames with more than one thing wrong. */
#include <math.h>

#include "testing.h"

#include "story_test.h"

enum { DONE = 0x1000 };

static void assert_function(const struct stack *stack, const char *name) {
    assert_non_null(stack);
    assert_string_equal(stack->location->function, name);
}

TEST(one_sample_names_nothing) {
    story_smooth(&story, 80, 18);
    story_work(&story, GAME, 18, "update<main");
    story_work(&story, GAME, 3, "bystander<main");
    const struct hitch *hitch = finish_story(18);
    assert_cause(hitch, KIND_CPU, "game", "main");
    assert_true(hitch->cause->vague);
}

TEST(nor_does_one_sample_in_each_caller_of_a_common_helper) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, frame == 80 ? 8 : 4, "multiply<think<main");
        story_work(&story, GAME, frame == 80 ? 8 : 4, "multiply<physics<main");
        story_work(&story, GAME, 8, "render<main");
        story_end_frame(&story);
    }
    assert_cause(story_hitch(&story), KIND_CPU, "game", "main");
}

TEST(but_a_zone_that_grew_places_it) {
    for (int frame = 0; frame < 100; frame++) {
        story_event(&story, GAME, 14, (struct event){.type = EVENT_ZONE, .text = "draw"});
        story_work(&story, GAME, 14, "draw<main");
        double ms = frame == 80 ? 7 : 4;
        story_event(&story, GAME, ms, (struct event){.type = EVENT_ZONE, .text = "ai"});
        story_work(&story, GAME, ms, "think<main");
        story_end_frame(&story);
    }
    const struct cause *cause = story_hitch(&story)->cause;
    assert_int_equal(cause->zone_count, 1);
    assert_string_equal(cause->zones[0], "ai");
}

TEST(a_levels_ordinary_work_is_not_held_against_the_menu) {
    story_smooth(&story, 70, 1);
    for (int frame = 0; frame < 10; frame++) {
        story_work(&story, GAME, 16, "render<main");
        if (frame == 6)
            story_work(&story, GAME, 12, "autosave<main");
        story_end_frame(&story);
    }
    const struct hitch *hitch = story_hitch(&story);
    assert_cause(hitch, KIND_CPU, "game", "autosave");
    assert_int_equal(hitch->other_cause_count, 0);
}

TEST(two_causes_that_would_each_make_the_frame_late_share_its_loss) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 4, "update<main");
    story_work(&story, GAME, 36, "pathfind<main");
    story_wait(&story, GAME, 24, (struct event){.wait = JD_WAIT_READ}, "load<main");
    story_wait(&story, GAME, 6, (struct event){.wait = JD_WAIT_SLEEP}, "trifle<main");
    const struct hitch *hitch = finish_story(4);
    assert_cause(hitch, KIND_CPU, "game", "pathfind");
    assert_int_equal(hitch->other_cause_count, 1);
    assert_function(hitch->other_causes[0].stack, "load");
    const group_array *groups = &analysis_so_far(story.analysis)->streams.items[0]->groups;
    assert_int_equal(groups->count, 2);
    assert_int_equal(groups->items[0].lost_ns + groups->items[1].lost_ns, hitch_lost_ns(hitch));
}

TEST(also_when_both_are_work) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 4, "update<main");
    story_work(&story, GAME, 40, "pathfind<main");
    story_work(&story, GAME, 28, "autosave<main");
    const struct hitch *hitch = finish_story(4);
    assert_cause(hitch, KIND_CPU, "game", "pathfind");
    assert_int_equal(hitch->other_cause_count, 1);
    assert_function(hitch->other_causes[0].stack, "autosave");
}

TEST(the_largest_of_many_small_costs_are_listed) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 4, "update<main");
    story_work(&story, GAME, 12, "trees<main");
    story_work(&story, GAME, 12, "rocks<main");
    story_work(&story, GAME, 12, "birds<main");
    const struct cause *cause = finish_story(4)->cause;
    assert_function(cause->stack, "main");
    assert_int_equal(cause->several_count, 3);
}

TEST(the_cause_may_be_over_before_the_frame_begins) {
    for (int frame = 0; frame < 100; frame++) {
        story.now_ms[LOADER] = fmax(story.now_ms[LOADER], story.now_ms[GAME]);
        if (frame == 78)
            story_work(&story, LOADER, 38, "load_chunk<produce");
        if (frame != 79 && frame != 80)
            story_work(&story, LOADER, 16, "simulate<produce");
        if (frame == 80)
            story_hand_over(&story, LOADER, GAME, JD_WAIT_SEMAPHORE, DONE);
        story_smooth(&story, 1, 8);
    }
    const struct hitch *hitch = story_hitch(&story);
    assert_cause(hitch, KIND_CPU, "loader", "load_chunk");
    assert_int_equal(hitch->cause->earlier_ns, story_ns(40));
}

static void swap(void) {
    double ms = STORY_PERIOD_MS - fmod(story.now_ms[GAME], STORY_PERIOD_MS);
    story_event(&story, GAME, ms, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
    story_usage(&story, GAME, ms, 0, 1, 0);
    story_present(&story);
}

static const struct hitch *cap_and_vsync(double extra_work_ms, double extra_sleep_ms) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 4, "update<main");
        if (frame == 80)
            story_work(&story, GAME, extra_work_ms, "rebuild<main");
        story_wait(&story, GAME, frame == 80 ? 14 + extra_sleep_ms : 14, (struct event){.wait = JD_WAIT_SLEEP},
                   "cap<main");
        swap();
    }
    return story_hitch(&story);
}

TEST(a_frame_cap_that_misses_vsync_is_the_cause) {
    const struct hitch *hitch = cap_and_vsync(0, 3);
    assert_cause(hitch, KIND_SLEEP, "game", "cap");
    assert_true(hitch->cause->frame_cap);
}

TEST(unless_the_work_was_late_anyway) {
    const struct hitch *hitch = cap_and_vsync(24, 0);
    assert_cause(hitch, KIND_CPU, "game", "rebuild");
    assert_int_equal(hitch->other_cause_count, 0);
}

/* A limiter paces the frames, and each swap waits for the display server: for `usual_ms`, and in one frame for
 * `late_ms`. The frames last 20 ms, plus or minus `jitter_ms` by turns. */
static const struct hitch *cap_and_no_vsync(double usual_ms, double jitter_ms, double late_ms,
                                            enum outsider_kind server_state) {
    for (int frame = 0; frame < 100; frame++) {
        double swap_ms = frame == 80 ? late_ms : usual_ms + (frame % 2 ? jitter_ms : -jitter_ms);
        story_work(&story, GAME, 4, "update<main");
        story_wait(&story, GAME, 16 - usual_ms + (frame == 80 ? 3 : 0), (struct event){.wait = JD_WAIT_SLEEP},
                   "cap<main");
        story_event(&story, GAME, swap_ms, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
        if (frame == 80 && server_state)
            story_event(&story, GAME, swap_ms / 2,
                        outsider_to_event(&(struct outsider){server_state, .flags = OUTSIDER_IS_DISPLAY}));
        story_usage(&story, GAME, swap_ms, 0, 1, 0);
        story_present(&story);
    }
    return story_hitch(&story);
}

TEST(a_frame_that_ends_between_refreshes_did_not_wait_for_vsync) {
    assert_false(cap_and_no_vsync(2, 0, 13, OUTSIDER_NONE)->cause->frame_cap);
}

TEST(nor_did_a_swap_that_waited_for_a_busy_display_server) {
    assert_false(cap_and_no_vsync(2, 0, 19, OUTSIDER_BUSY_PEER)->cause->frame_cap);
}

TEST(swaps_that_return_at_any_time_are_no_vsync) {
    const struct hitch *hitch = cap_and_no_vsync(2, 1, 19, OUTSIDER_NONE);
    assert_cause(hitch, KIND_PRESENT, "game", NULL);
    assert_false(hitch->cause->frame_cap);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(one_sample_names_nothing),
        STORY(nor_does_one_sample_in_each_caller_of_a_common_helper),
        STORY(but_a_zone_that_grew_places_it),
        STORY(a_levels_ordinary_work_is_not_held_against_the_menu),
        STORY(two_causes_that_would_each_make_the_frame_late_share_its_loss),
        STORY(also_when_both_are_work),
        STORY(the_largest_of_many_small_costs_are_listed),
        STORY(the_cause_may_be_over_before_the_frame_begins),
        STORY(a_frame_cap_that_misses_vsync_is_the_cause),
        STORY(unless_the_work_was_late_anyway),
        STORY(a_frame_that_ends_between_refreshes_did_not_wait_for_vsync),
        STORY(nor_did_a_swap_that_waited_for_a_busy_display_server),
        STORY(swaps_that_return_at_any_time_are_no_vsync),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
