/* Whose pause a runtime's pause was, and what it hides. */
#include "testing.h"

#include "story_test.h"

enum { GO = 0x1000 };

static void pause_thread(uint32_t thread, double from_ms, double ms) {
    story.now_ms[thread] = story.now_ms[GAME] + from_ms;
    story_event(&story, thread, ms, (struct event){.type = EVENT_PAUSE, .text = "gc"});
}

TEST(a_pause_is_not_hidden_by_another_threads) {
    story_smooth(&story, 80, 2);
    pause_thread(LOADER, 4, 40);
    pause_thread(GAME, 0, 50);
    story_work(&story, GAME, 50, "collect<main");
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_PAUSE, "game", "collect");
    assert_excess(hitch, 50);
}

TEST(nor_by_a_short_one_inside_it) {
    story_smooth(&story, 80, 2);
    pause_thread(PHYSICS, 44, 2);
    pause_thread(LOADER, 0, 50);
    story_work(&story, LOADER, 50, "collect");
    story_usage(&story, GAME, 50, 0, 1, 0);
    assert_cause(finish_story(2), KIND_PAUSE, "loader", "collect");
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
    return finish_story(2);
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
    add_proc_sample(20, 49, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 70, 0, 1, 0);
    assert_cause(finish_story(2), KIND_SLEEP, "game", NULL);
}

static const struct hitch *poll_during_a_pause(double poll_ms, uint16_t flags) {
    story_smooth(&story, 80, 2);
    pause_thread(LOADER, 0, 50);
    story_work(&story, LOADER, 50, "collect");
    story_wait(&story, GAME, poll_ms, (struct event){.wait = JD_WAIT_POLL, .flags = flags}, "await_input<main");
    return finish_story(2);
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

TEST(collections_at_one_line_share_a_row_however_deep_its_recursion) {
    static const char *const STACKS[] = {"script_cell<script_map<script_step<script_main",
                                         "script_cell<script_map<script_map<script_map<script_step<script_main",
                                         "script_cell<script_save<script_main"};
    for (size_t index = 0; index < COUNT_OF(STACKS); index++) {
        story_smooth(&story, 80, 2);
        pause_thread(GAME, 0, 50);
        story_work(&story, GAME, 50, STACKS[index]);
        story_end_frame(&story);
    }
    story_smooth(&story, 20, 2);
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    const group_array *groups = &analysis_finish(story.analysis)->streams.items[0]->groups;
    assert_int_equal(groups->count, 2);
    assert_int_equal(groups->items[0].frames, 2);
    assert_string_equal(groups->items[0].cause.stack->location->function, "script_cell");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(a_pause_is_not_hidden_by_another_threads),
        STORY(nor_by_a_short_one_inside_it),
        STORY(a_pause_belongs_to_the_thread_that_asked_for_it),
        STORY(a_sleep_that_ends_inside_such_a_pause_is_no_cause),
        STORY(also_when_that_is_the_presenter),
        STORY(a_sleep_that_outlasts_another_threads_pause_is_a_sleep),
        STORY(a_call_in_which_a_collector_held_the_thread_leads_to_the_collector),
        STORY(unless_it_went_on_afterwards),
        STORY(a_call_that_merely_ends_with_a_pause_is_not_put_down_to_it),
        STORY(collections_at_one_line_share_a_row_however_deep_its_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
