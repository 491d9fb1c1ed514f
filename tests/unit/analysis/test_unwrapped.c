/* Causes where no wrapper saw the call, so that only perf and /proc samples tell. */
#include "testing.h"

#include "story_test.h"

enum { LOCK = 0x1000 };

TEST(the_kernels_waker_is_followed_where_no_wrapper_saw_one) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    story_work(&story, LOADER, 60, "inflate<load");
    story_work(&story, PHYSICS, 60, "step");
    story_event(&story, GAME, 42, (struct event){.type = EVENT_OFF_CPU, .waker = LOADER});
    story_usage(&story, GAME, 42, 0, 1, 0);
    assert_cause(finish_story(2), KIND_CPU, "loader", "inflate");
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
    const struct hitch *hitch = finish_story(2);
    assert_cause(hitch, KIND_CPU, "loader", "inflate");
    assert_true(hitch->cause->via[0].inferred);
}

TEST(of_two_busy_threads_neither_is_guessed_to_be_the_waker) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[PHYSICS] = story.now_ms[GAME];
    story_work(&story, LOADER, 60, "inflate<load");
    story_work(&story, PHYSICS, 60, "step");
    wait_unseen_on_a_futex();
    assert_cause(finish_story(2), KIND_UNKNOWN, "game", NULL);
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
    const struct hitch *hitch = finish_story(2);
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
    assert_cause(finish_story(2), KIND_CPU, "loader", "inflate");
}

TEST(samples_far_apart_prove_no_work) {
    story_smooth(&story, 80, 2);
    story.now_ms[LOADER] = story.now_ms[GAME] - 4;
    work_unmeasured(LOADER, 4, "inflate<load");
    story.now_ms[LOADER] += 38;
    work_unmeasured(LOADER, 4, "inflate<load");
    wait_unseen_on_a_futex();
    assert_cause(finish_story(2), KIND_UNKNOWN, "game", NULL);
}

/* With no agent, usage is read only at presents, and only an overdue frame is looked at. */
static void smooth_without_agent(int frames) {
    while (frames--) {
        story_usage(&story, GAME, STORY_PERIOD_MS, 2, 1, 0);
        story_present(&story);
    }
}

TEST(a_limiter_that_was_seen_to_begin_is_not_blamed_for_earlier_time) {
    smooth_without_agent(80);
    add_proc_sample(21, 4, (struct event){.flags = THREAD_RUNNABLE});
    add_proc_sample(27, 12, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 40, 8, 1, 3);
    story_present(&story);
    smooth_without_agent(20);
    const struct hitch *hitch = story_hitch(&story);
    assert_cause(hitch, KIND_PREEMPTED, "game", NULL);
    assert_excess(hitch, 17);
}

TEST(nor_is_one_whose_beginning_the_recorder_missed) {
    smooth_without_agent(80);
    add_proc_sample(27, 12, (struct event){.wait = JD_WAIT_SLEEP});
    story_usage(&story, GAME, 40, 14, 3, 3);
    story_present(&story);
    smooth_without_agent(20);
    assert_cause(story_hitch(&story), KIND_CPU, "game", NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(the_kernels_waker_is_followed_where_no_wrapper_saw_one),
        STORY(the_one_busy_thread_is_inferred_to_be_the_waker),
        STORY(of_two_busy_threads_neither_is_guessed_to_be_the_waker),
        STORY(perf_alone_tells_what_a_worker_did),
        STORY(perf_outranks_the_totals_of_a_long_life),
        STORY(samples_far_apart_prove_no_work),
        STORY(a_limiter_that_was_seen_to_begin_is_not_blamed_for_earlier_time),
        STORY(nor_is_one_whose_beginning_the_recorder_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
