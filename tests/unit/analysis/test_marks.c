/* What a mark says of the seconds before it, whichever of the mark, the verdicts and the causes comes first. */
#include "testing.h"

#include "story_test.h"
#include "ui/text/marks_text.h"

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 200, 2);
    return 0;
}

static void hitch(double ms, const char *stack) {
    story_work(&story, GAME, ms, stack);
    story_end_frame(&story);
}

static void mark_ago(double ms) {
    analysis_add(story.analysis, &(struct entry){ENTRY_MARK, story_ns(story.now_ms[GAME] - ms), .mark = {NULL}});
}

static void settle(void) {
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    analysis_add(story.analysis, &(struct entry){ENTRY_SETTLED, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
}

static const struct report *finish(void) {
    story_smooth(&story, 20, 2);
    settle();
    return analysis_finish(story.analysis);
}

static void assert_answer(const struct report *report, size_t index, const char *expected) {
    struct text_buffer buffer;
    print_mark_answer(text_buffer_open(&buffer), report, &report->marks.latest.items[index]);
    char *text = text_buffer_close(&buffer);
    assert_string_equal(text, expected);
    free(text);
}

static void the_order_of_arrival_does_not_matter(void **state) {
    (void)state;
    hitch(70, "unpack<main");
    story_smooth(&story, 20, 2);
    mark_ago(0);
    story_smooth(&story, 70, 2);
    settle();
    assert_int_equal(analysis_so_far(story.analysis)->streams.items[0]->hitches.count, 1);
    mark_ago(70 * STORY_PERIOD_MS);
    const struct report *report = finish();
    for (size_t index = 0; index < 2; index++)
        assert_answer(report, index, "400 ms before, frame 201 took 80 ms: game ran unpack < main");
}

static void older_and_later_hitches_are_not_the_marks(void **state) {
    (void)state;
    hitch(70, "earlier<main");
    story_smooth(&story, 150, 2);
    hitch(70, "later<main");
    mark_ago(80);
    assert_answer(finish(), 0, "Nothing was late in the 3 s before. The longest of 150 frames, frame 351, took 20 ms.");
}

static void a_hitch_that_is_going_on_counts(void **state) {
    (void)state;
    story_work(&story, GAME, 190, "unpack<main");
    mark_ago(50);
    story_end_frame(&story);
    assert_answer(finish(), 0, "At that moment, frame 201 took 200 ms: game ran unpack < main");
}

static void the_worst_hitches_are_listed_and_the_rest_counted(void **state) {
    (void)state;
    static const double WORK_MS[] = {50, 110, 30, 70, 90};
    for (size_t index = 0; index < COUNT_OF(WORK_MS); index++) {
        hitch(WORK_MS[index], "unpack<main");
        story_smooth(&story, 9, 2);
    }
    mark_ago(0);
    const struct mark *mark = finish()->marks.latest.items;
    assert_int_equal(mark->hitch_count, 5);
    for (int index = 0; index < MARK_MAX_HITCHES; index++) {
        assert_int_equal(mark->hitches.items[index].frame.lost_ns, story_ns(100 - 20 * index));
        assert_true(mark->hitches.items[index].has_cause);
    }
}

static void a_flood_of_marks_leaves_the_latest(void **state) {
    (void)state;
    for (int count = 0; count < MAX_MARKS + 50; count++)
        mark_ago(0);
    const struct marks *marks = &finish()->marks;
    assert_int_equal(marks->latest.count, MAX_MARKS);
    assert_int_equal(marks->latest.items[0].number, 51);
}

static void a_mark_with_no_frames_claims_nothing(void **state) {
    (void)state;
    mark_ago(-60000);
    assert_answer(finish(), 0, "The recording has no frame from the 3 s before.");
}

static void a_final_hang_is_not_nothing(void **state) {
    (void)state;
    int64_t last_ns = story_ns(story.now_ms[GAME]);
    analysis_add(story.analysis,
                 &(struct entry){ENTRY_STALL, last_ns + SECOND, .stall = {1, GAME, .start_ns = last_ns}});
    mark_ago(-2000);
    assert_answer(analysis_finish(story.analysis), 0,
                  "game had hung 2.00 s before; judder report --stalls shows where.");
}

static void nor_is_a_screen_that_stood_still(void **state) {
    (void)state;
    for (int age = 50; age > 0; age--) {
        int64_t presented_ns = story_ns(story.now_ms[GAME] - age * STORY_PERIOD_MS);
        struct picture_entry picture = {1, presented_ns, .flags = age > 20 && age <= 25 ? PICTURE_DISCARDED : 0};
        analysis_add(story.analysis, &(struct entry){ENTRY_PICTURE, presented_ns + story_ns(10), .picture = picture});
    }
    mark_ago(0);
    assert_answer(finish(), 0,
                  "390 ms before, the screen stood still for 120 ms, though a newer picture had been presented");
}

static void a_stream_that_is_left_out_takes_only_its_own_hitches(void **state) {
    (void)state;
    struct marks marks = {0};
    marks_add(&marks, &(struct entry){ENTRY_MARK, SECOND, .mark = {NULL}}, 0);
    for (int number = 1; number <= 6; number++)
        marks_add_frame(&marks,
                        &(struct marked_frame){number == 1 ? 1 : 2, FRAME_LATE, (uint64_t)number, 1, 100, number});
    const struct mark *mark = marks.latest.items;
    assert_true(mark->hitch_count == 6 && mark->hitches.items[0].frame.number == 6);
    marks_forget_stream(&marks, 2);
    assert_true(mark->hitch_count == 1 && mark->hitches.count == 1 && mark->hitches.items[0].frame.stream == 1);
    marks_free(&marks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, the_order_of_arrival_does_not_matter),
        STORY_AFTER(begin, older_and_later_hitches_are_not_the_marks),
        STORY_AFTER(begin, a_hitch_that_is_going_on_counts),
        STORY_AFTER(begin, the_worst_hitches_are_listed_and_the_rest_counted),
        STORY_AFTER(begin, a_flood_of_marks_leaves_the_latest),
        STORY_AFTER(begin, a_mark_with_no_frames_claims_nothing),
        STORY_AFTER(begin, a_final_hang_is_not_nothing),
        STORY_AFTER(begin, nor_is_a_screen_that_stood_still),
        STORY_AFTER(begin, a_stream_that_is_left_out_takes_only_its_own_hitches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
