/* Waits on Windows objects, with SERVER as wineserver. */
#include "testing.h"

#include "story_test.h"

#define WAIT_PIPE (JD_OBJECT_SHARED | 2)
#define LOADERS_PIPE (JD_OBJECT_SHARED | 4)
#define PHYSICS_PIPE (JD_OBJECT_SHARED | 6)

enum { HANDLE = 0x44 };

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 80, 2);
    for (uint32_t thread = LOADER; thread < STORY_THREADS; thread++)
        story.now_ms[thread] = story.now_ms[GAME];
    return 0;
}

static void wake_game_for(uint64_t served_pipe, uint16_t flags) {
    story_event(&story, SERVER, 0,
                (struct event){.type = EVENT_RELEASE,
                               .flags = JD_RELEASE_BY_SERVER | flags,
                               .sync_object = WAIT_PIPE,
                               .served_object = served_pipe});
}

/* The game waits until 0.1 ms after the time that `thread` has got to. */
static const struct hitch *finish_after(uint32_t thread) {
    struct event wait = {.wait = JD_WAIT_WINDOWS_OBJECT, .sync_object = WAIT_PIPE, .hint_object = HANDLE};
    story_wait(&story, GAME, story.now_ms[thread] + 0.1 - story.now_ms[GAME], wait, "await<main");
    story_end_frame(&story);
    story_smooth(&story, 20, 2);
    return story_hitch(&story);
}

static void work_and_release(uint32_t thread, double ms, const char *stack, uint64_t object) {
    story_work(&story, thread, ms, stack);
    story_release(&story, thread, object);
}

TEST(the_request_that_was_served_leads_on_and_not_the_last_one) {
    work_and_release(LOADER, 50, "unpack", LOADERS_PIPE);
    work_and_release(PHYSICS, 50.1, "solve", PHYSICS_PIPE);
    story.now_ms[SERVER] += 50.2;
    wake_game_for(LOADERS_PIPE, 0);
    const struct hitch *hitch = finish_after(SERVER);
    assert_cause(hitch, KIND_CPU, "loader", "unpack");
    assert_false(hitch->cause->via[0].inferred);
}

TEST(a_server_that_is_slow_to_pass_a_signal_on_is_the_cause) {
    work_and_release(LOADER, 1, "unpack", LOADERS_PIPE);
    story_work(&story, SERVER, 50, "save_registry");
    wake_game_for(LOADERS_PIPE, 0);
    const struct hitch *hitch = finish_after(SERVER);
    assert_cause(hitch, KIND_IO, "game", "await");
    assert_int_equal(hitch->cause->wait, JD_WAIT_WINESERVER);
    assert_string_equal(hitch->cause->peer.stack->location->function, "save_registry");
}

TEST(the_holder_of_a_mutex_matters_only_during_the_wait) {
    story_work(&story, GAME, 49, "find_paths");
    work_and_release(LOADER, 50, "unpack", LOADERS_PIPE);
    story.now_ms[SERVER] += 50.1;
    wake_game_for(LOADERS_PIPE, JD_RELEASE_UNLOCKS);
    assert_cause(finish_after(SERVER), KIND_CPU, "game", "find_paths");
}

TEST(a_wake_up_with_no_request_is_no_threads_doing) {
    work_and_release(LOADER, 50, "unpack", HANDLE);
    story.now_ms[SERVER] += 50.1;
    wake_game_for(0, 0);
    const struct hitch *hitch = finish_after(SERVER);
    assert_cause(hitch, KIND_IO, "game", "await");
    assert_string_equal(hitch->cause->text, "a timer or a device");
}

TEST(with_no_server_a_request_about_the_handle_is_inferred_to_have_ended_the_wait) {
    work_and_release(LOADER, 50, "unpack", HANDLE);
    const struct hitch *hitch = finish_after(LOADER);
    assert_cause(hitch, KIND_CPU, "loader", "unpack");
    assert_true(hitch->cause->via[0].inferred);
}

TEST(two_such_requests_at_once_name_nobody) {
    work_and_release(PHYSICS, 49.8, "solve", HANDLE);
    work_and_release(LOADER, 50, "unpack", HANDLE);
    assert_cause(finish_after(LOADER), KIND_UNKNOWN, "game", "await");
}

/* As a render thread is woken for each command. */
TEST(two_waits_in_a_row_both_lead_to_the_thread_that_slept) {
    story_wait(&story, LOADER, 50, (struct event){.wait = JD_WAIT_SLEEP}, "poll_gamepad");
    story_work(&story, LOADER, 0.2, "clear");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_CONDITION, HANDLE);
    story_work(&story, LOADER, 0.4, "present");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_CONDITION, HANDLE);
    story_end_frame(&story);
    story_smooth(&story, 20, 2);
    assert_cause(story_hitch(&story), KIND_SLEEP, "loader", "poll_gamepad");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, the_request_that_was_served_leads_on_and_not_the_last_one),
        STORY_AFTER(begin, a_server_that_is_slow_to_pass_a_signal_on_is_the_cause),
        STORY_AFTER(begin, the_holder_of_a_mutex_matters_only_during_the_wait),
        STORY_AFTER(begin, a_wake_up_with_no_request_is_no_threads_doing),
        STORY_AFTER(begin, with_no_server_a_request_about_the_handle_is_inferred_to_have_ended_the_wait),
        STORY_AFTER(begin, two_such_requests_at_once_name_nobody),
        STORY_AFTER(begin, two_waits_in_a_row_both_lead_to_the_thread_that_slept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
