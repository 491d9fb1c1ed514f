/* The wait graph across processes. */
#include "testing.h"

#include "story_test.h"

#define SOCKET (JD_OBJECT_SHARED | 1)
#define OTHER_SOCKET (JD_OBJECT_SHARED | 2)

enum { LOCK = 0x1000 };

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 80, 2);
    for (uint32_t thread = LOADER; thread < STORY_THREADS; thread++)
        story.now_ms[thread] = story.now_ms[GAME];
    return 0;
}

static void assert_peer(const struct peer *peer, enum kind kind, const char *thread, const char *function) {
    assert_string_equal(peer->process, "server");
    assert_string_equal(kind_name(peer->kind), kind_name(kind));
    assert_string_equal(peer->thread_group.name, thread);
    assert_string_equal(peer->stack->location->function, function);
}

TEST(the_path_goes_through_a_lock_in_another_process) {
    story_work(&story, COMPACTOR, 50, "compact");
    story_hand_over(&story, COMPACTOR, SERVER, JD_WAIT_MUTEX, LOCK);
    story_hand_over(&story, SERVER, GAME, JD_WAIT_READ, SOCKET);
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_IO, "game", "await");
    assert_peer(&hitch->cause->peer, KIND_CPU, "compactor", "compact");
    assert_int_equal(hitch->cause->peer.via_count, 1);
    assert_int_equal(hitch->cause->peer.via[0].wait, JD_WAIT_MUTEX);
    assert_int_equal(hitch->peer_parts[0].ns, story_ns(50));
}

TEST(a_job_that_is_starved_there_is_still_named) {
    for (int turn = 0; turn < 6; turn++) {
        story_usage(&story, SERVER, 6, 0, 0, 1);
        story_work(&story, SERVER, 4, "compact<serve");
    }
    story_hand_over(&story, SERVER, GAME, JD_WAIT_READ, SOCKET);
    assert_peer(&finish_story(2)->cause->peer, KIND_CPU, "server", "compact");
}

TEST(and_on_into_a_third) {
    story_work(&story, DATABASE, 50, "scan");
    story_hand_over(&story, DATABASE, SERVER, JD_WAIT_READ, OTHER_SOCKET);
    story_hand_over(&story, SERVER, GAME, JD_WAIT_READ, SOCKET);
    const struct peer *peer = &finish_story(2)->cause->peer;
    assert_peer(peer, KIND_CPU, "database", "scan");
    assert_string_equal(peer->thread_group.other_process, "database");
}

TEST(a_lock_at_the_same_address_in_another_process_is_another_lock) {
    story_work(&story, LOADER, 50, "inflate");
    story_work(&story, SERVER, 50.05, "serve");
    story_release(&story, SERVER, LOCK);
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, LOCK);
    assert_cause(finish_story(2), KIND_CPU, "loader", "inflate");
}

TEST(a_process_that_left_no_evidence_is_only_named) {
    story.now_ms[SERVER] += 50;
    story_hand_over(&story, SERVER, GAME, JD_WAIT_READ, SOCKET);
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_IO, "game", "await");
    assert_string_equal(hitch->cause->peer.process, "server");
    assert_int_equal(hitch->cause->peer.kind, KIND_UNKNOWN);
}

TEST(a_wait_for_a_child_leads_to_its_main_thread) {
    story_work(&story, SERVER, 50, "serve");
    story_work(&story, DATABASE, 50, "scan");
    story_wait(&story, GAME, 51,
               (struct event){.wait = JD_WAIT_CHILD, .flags = JD_WAIT_FOR_PID, .child_pid = story_pid(SERVER)},
               "system<main");
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_CHILD, "game", "system");
    assert_peer(&hitch->cause->peer, KIND_CPU, "server", "serve");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, the_path_goes_through_a_lock_in_another_process),
        STORY_AFTER(begin, a_job_that_is_starved_there_is_still_named),
        STORY_AFTER(begin, and_on_into_a_third),
        STORY_AFTER(begin, a_lock_at_the_same_address_in_another_process_is_another_lock),
        STORY_AFTER(begin, a_process_that_left_no_evidence_is_only_named),
        STORY_AFTER(begin, a_wait_for_a_child_leads_to_its_main_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
