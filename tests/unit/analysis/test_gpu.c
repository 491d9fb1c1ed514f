/* The GPU on the critical path, and what sets the pace, on simulated events. */
#include "story_test.h"
#include "testing.h"

#include "analysis/stream_pace.h"
#include "base/units.h"
#include "ui/text/sentence.h"

static double gpu_free_ms, frame_gpu_ms;
static uint64_t submissions;

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    gpu_free_ms = frame_gpu_ms = 0;
    return 0;
}

static void add(struct entry entry) {
    analysis_add(story.analysis, &entry);
}

/* Returns when the work will be done. */
static double submit(double ms, const char *stack) {
    double now_ms = story.now_ms[GAME], start_ms = gpu_free_ms > now_ms ? gpu_free_ms : now_ms;
    story_event(
        &story, GAME, 0,
        (struct event){.type = EVENT_GPU_SUBMIT, .submission = ++submissions, .stack = story_stack(&story, stack)});
    gpu_free_ms = start_ms + ms;
    frame_gpu_ms += ms;
    add((struct entry){ENTRY_EVENT, story_ns(gpu_free_ms),
                       .event = {story_ns(start_ms), story_ns(gpu_free_ms), 1, GAME, EVENT_GPU_WORK,
                                 .submission = submissions, .submitted_ns = (uint64_t)story_ns(now_ms)}});
    return gpu_free_ms;
}

static void block_until(double time_ms, enum jd_wait call, const char *stack) {
    double ms = time_ms - story.now_ms[GAME];
    story_event(&story, GAME, ms, (struct event){.type = EVENT_DRIVER, .wait = (uint8_t)call});
    story_wait(&story, GAME, ms, (struct event){.wait = JD_WAIT_POLL}, stack);
}

static void present(void) {
    story_present(&story);
    if (frame_gpu_ms > 0)
        add((struct entry){ENTRY_GPU_FRAME, story_ns(story.now_ms[GAME]), .gpu_frame = {1, story_ns(frame_gpu_ms)}});
    frame_gpu_ms = 0;
}

/* The swap blocks until the first refresh after `ready_ms`. */
static void swap_with_vsync(double ready_ms) {
    block_until((double)((int64_t)(ready_ms / STORY_PERIOD_MS + 1) * STORY_PERIOD_MS), JD_WAIT_PRESENT, "swap<main");
    present();
}

static void usual_frames(int count) {
    while (count--) {
        story_work(&story, GAME, 2, "update<main");
        swap_with_vsync(submit(9, "draw_scene<main"));
    }
}

static void assert_sentence(const struct hitch *hitch, const char *wanted) {
    char *sentence = cause_sentence(hitch->cause);
    assert_string_equal(sentence, wanted);
    free(sentence);
}

static struct stream_pace final_pace(void) {
    add((struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    return stream_pace_of(analysis_finish(story.analysis)->streams.items[0]);
}

TEST(extra_work_is_named_by_the_call_that_submitted_it) {
    usual_frames(80);
    story_work(&story, GAME, 2, "update<main");
    submit(9, "draw_scene<main");
    swap_with_vsync(submit(29, "draw_smoke<main") - 1);
    usual_frames(20);
    const struct hitch *hitch = story_hitch(&story);
    assert_cause(hitch, KIND_GPU, "GPU", "draw_smoke");
    assert_int_equal(hitch->cause->excess_ns, 29 * MILLISECOND);
    assert_int_equal(hitch->gpu.busy_ns, 38 * MILLISECOND);
    assert_sentence(hitch, "the GPU took 38 ms, against 9.0 ms usually, for work submitted in draw_smoke < main");
    assert_int_equal(stream_pace_of(analysis_so_far(story.analysis)->streams.items[0]).set_by, BOTTLENECK_DISPLAY);
}

TEST(a_frame_may_wait_for_an_earlier_frames_work) {
    usual_frames(80);
    story_work(&story, GAME, 2, "update<main");
    double done_ms = submit(55, "draw_smoke<main");
    swap_with_vsync(story.now_ms[GAME]);
    story_work(&story, GAME, 2, "update<main");
    submit(9, "draw_scene<main");
    swap_with_vsync(done_ms);
    usual_frames(20);
    const struct hitch *hitch = story_hitch(&story);
    assert_int_equal(hitch->gpu.busy_ns, 9 * MILLISECOND);
    assert_sentence(hitch, "the GPU took 55 ms, against 9.0 ms usually, for work submitted in draw_smoke < main");
}

TEST(the_gpu_is_spared_when_the_display_is_slow) {
    usual_frames(80);
    story_work(&story, GAME, 2, "update<main");
    swap_with_vsync(submit(9, "draw_scene<main") + 60);
    usual_frames(20);
    assert_cause(story_hitch(&story), KIND_PRESENT, "game", "swap");
}

TEST(long_work_that_nobody_waited_for_is_no_cause) {
    usual_frames(80);
    submit(45, "draw_smoke<main");
    story_work(&story, GAME, 50, "think<main");
    swap_with_vsync(story.now_ms[GAME]);
    usual_frames(20);
    assert_cause(story_hitch(&story), KIND_CPU, "game", "think");
}

TEST(a_new_wait_for_the_usual_work_is_told_as_a_wait) {
    for (int frame = 0; frame < 100; frame++) {
        double done_ms = submit(15, "draw_scene<main");
        if (frame == 80)
            block_until(done_ms, JD_WAIT_FENCE, "read_back<main");
        story_work(&story, GAME, 16, "update<main");
        swap_with_vsync(story.now_ms[GAME]);
    }
    assert_sentence(story_hitch(&story),
                    "game waited for the GPU in read_back < main; the GPU took 15 ms, against 15 ms usually");
}

static void add_reading(double from_ms, double other_ms, uint64_t evicted_bytes) {
    struct gpu_usage_entry usage = {
        1,       story_ns(from_ms),  story_ns(200),
        1 << 30, evicted_bytes,      catalog_string(analysis_catalog(story.analysis), "miner"),
        77,      story_ns(other_ms), 15};
    add((struct entry){ENTRY_GPU_USAGE, story_ns(from_ms + 500), .gpu_usage = usage});
}

TEST(fdinfo_tells_who_took_the_gpu_and_what_was_evicted) {
    usual_frames(80);
    story_work(&story, GAME, 2, "update<main");
    swap_with_vsync(story.now_ms[GAME] + 100);
    usual_frames(20);
    for (int reading = 2; reading < 6; reading++)
        add_reading(500 * reading, reading == 5 ? 110 : 10, reading == 5 ? 64 << 20 : 0);
    assert_sentence(story_hitch(&story),
                    "game waited for the GPU or the display (the present) in swap < main; at about that time, the "
                    "process miner (pid 77) took the GPU, and 64 MiB of the program's video memory was evicted");
}

TEST(a_steady_small_user_of_the_gpu_is_not_named) {
    usual_frames(80);
    story_work(&story, GAME, 2, "update<main");
    swap_with_vsync(story.now_ms[GAME] + 100);
    usual_frames(20);
    for (int reading = 2; reading < 6; reading++)
        add_reading(500 * reading, 110, 4096);
    assert_sentence(story_hitch(&story), "game waited for the GPU or the display (the present) in swap < main");
}

TEST(a_full_gpu_sets_the_pace_even_if_the_cpu_works_for_longer_than_it_waits) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 14, "update<main");
        double earlier_done_ms = gpu_free_ms;
        submit(20, "draw_scene<main");
        if (earlier_done_ms > story.now_ms[GAME])
            block_until(earlier_done_ms, JD_WAIT_FENCE, "await<main");
        present();
    }
    assert_int_equal(final_pace().set_by, BOTTLENECK_GPU);
}

TEST(the_cpu_sets_the_pace_if_it_never_waits) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 20, "update<main");
        submit(5, "draw_scene<main");
        present();
    }
    struct stream_pace pace = final_pace();
    assert_int_equal(pace.set_by, BOTTLENECK_CPU);
    assert_true(pace.gpu_share > 0.24 && pace.gpu_share < 0.26);
}

TEST(a_limiter_sets_the_pace_while_it_has_time_to_fill) {
    story_smooth(&story, 100, 16);
    assert_int_equal(final_pace().set_by, BOTTLENECK_LIMITER);
}

TEST(with_no_gpu_times_a_wait_in_the_driver_may_be_for_either) {
    for (int frame = 0; frame < 100; frame++) {
        story_work(&story, GAME, 2, "update<main");
        swap_with_vsync(story.now_ms[GAME]);
    }
    assert_int_equal(final_pace().set_by, BOTTLENECK_DRIVER);
}

#define CASE(name) STORY_AFTER(begin, name)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(extra_work_is_named_by_the_call_that_submitted_it),
        CASE(a_frame_may_wait_for_an_earlier_frames_work),
        CASE(the_gpu_is_spared_when_the_display_is_slow),
        CASE(long_work_that_nobody_waited_for_is_no_cause),
        CASE(a_new_wait_for_the_usual_work_is_told_as_a_wait),
        CASE(fdinfo_tells_who_took_the_gpu_and_what_was_evicted),
        CASE(a_steady_small_user_of_the_gpu_is_not_named),
        CASE(a_full_gpu_sets_the_pace_even_if_the_cpu_works_for_longer_than_it_waits),
        CASE(the_cpu_sets_the_pace_if_it_never_waits),
        CASE(a_limiter_sets_the_pace_while_it_has_time_to_fill),
        CASE(with_no_gpu_times_a_wait_in_the_driver_may_be_for_either),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
