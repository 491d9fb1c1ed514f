/* "Did my fix help?", where the counts alone would mislead. */
#include "testing.h"

#include "story.h"
#include "ui/text/compare_text.h"

struct plot {
    int hitches, longer_ms;
    const char *freeze; /* its stack, or null */
    bool hangs;
    int rounds; /* of 41 frames; 20 unless set */
};

static void play(struct story *story, struct compared_run *run, struct plot plot) {
    story_begin_with(story, &(struct analysis_options){.on_frame = compared_run_add, .context = run});
    for (int round = 0; round < (plot.rounds ? plot.rounds : 20); round++) {
        story_smooth(story, 40, 2);
        story_work(story, GAME, round < plot.hitches ? 50 + plot.longer_ms : 2, "update<main");
        story_end_frame(story);
    }
    if (plot.freeze) {
        story_work(story, GAME, 290, plot.freeze);
        story_end_frame(story);
    }
    int64_t last_ns = story_ns(story->now_ms[GAME]), end_ns = last_ns + story_ns(plot.hangs ? 2000 : 10);
    if (plot.hangs)
        analysis_add(story->analysis, &(struct entry){ENTRY_STALL, end_ns, .stall = {1, GAME, .start_ns = last_ns}});
    analysis_add(story->analysis, &(struct entry){ENTRY_KEPT, end_ns, .kept_from_ns = 0});
    analysis_add(story->analysis, &(struct entry){ENTRY_END, end_ns, .end = {0}});
    run->report = analysis_finish(story->analysis);
}

static void assert_answer(struct plot old, struct plot new, enum answer answer, bool is_green, const char *words) {
    struct story stories[RUNS];
    struct compared_run runs[RUNS] = {{.name = "old"}, {.name = "new"}};
    play(&stories[RUN_OLD], &runs[RUN_OLD], old);
    play(&stories[RUN_NEW], &runs[RUN_NEW], new);
    struct comparison comparison = compare_runs(runs, NULL);
    struct text_buffer buffer;
    print_comparison(&(struct printer){text_buffer_open(&buffer)->out, write_coloured}, &comparison, 8);
    char *text = text_buffer_close(&buffer);
    assert_int_equal(comparison.outcome, OUTCOME_NOT_WORSE);
    assert_int_equal(comparison.answer, answer);
    assert_int_equal(strstr(text, "\x1b[32m") != NULL, is_green);
    assert_non_null(strstr(text, words));
    free(text);
    comparison_free(&comparison);
    for (enum run run = 0; run < RUNS; run++) {
        compared_run_free(&runs[run]);
        analysis_free(stories[run].analysis);
    }
}

static void a_fix_that_ends_in_a_hang_is_not_green(void **state) {
    (void)state;
    struct plot slow = {.hitches = 20}, hanging = {.hangs = true};
    assert_answer(slow, (struct plot){0}, ANSWER_BETTER, true, "new is better than old.");
    assert_answer(slow, hanging, ANSWER_MIXED, false, "but it ended in a hang.");
    assert_answer(hanging, hanging, ANSWER_UNCLEAR, false, "but it still ends in a hang.");
}

static void a_freeze_is_new_if_its_cause_is(void **state) {
    (void)state;
    struct plot old = {.hitches = 20, .freeze = "save<main"};
    assert_answer(old, (struct plot){.freeze = "save<main"}, ANSWER_BETTER, true, "new is better than old.");
    assert_answer(old, (struct plot){.freeze = "load<main"}, ANSWER_MIXED, false, "but it has a new freeze.");
}

static void fewer_freezes_an_hour_are_no_gain_while_more_time_is_lost(void **state) {
    (void)state;
    struct plot brief = {.hitches = 5, .freeze = "load<main", .rounds = 20};
    struct plot lengthy = {.hitches = 750, .longer_ms = 100, .rounds = 3000};
    assert_answer(brief, lengthy, ANSWER_UNCLEAR, true, "Hitches lost"); /* the row of freezes is green */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fix_that_ends_in_a_hang_is_not_green),
        cmocka_unit_test(fewer_freezes_an_hour_are_no_gain_while_more_time_is_lost),
        cmocka_unit_test(a_freeze_is_new_if_its_cause_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
