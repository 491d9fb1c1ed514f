/* The rows of one frame, step by step. */
#include "testing.h"

#include "story_test.h"
#include "ui/text/text.h"

static int begin(void **state) {
    (void)state;
    story_begin_with(&story, &(struct analysis_options){.frame_number = 81});
    story_smooth(&story, 80, 2);
    return 0;
}

/* The table alone. The caller frees it. */
static char *rows_of_the_hitch(void) {
    story_smooth(&story, 20, 2);
    story_hitch(&story);
    const struct report *report = analysis_so_far(story.analysis);
    struct text_buffer buffer;
    print_frame(text_buffer_open(&buffer), report, report->frames.items);
    char *text = text_buffer_close(&buffer);
    *strstr(text, "\nCause") = '\0';
    return text;
}

static int count_of(const char *text, const char *words) {
    int count = 0;
    for (; (text = strstr(text, words)); text++)
        count++;
    return count;
}

static void samples_that_take_turns_are_joined(void **state) {
    (void)state;
    for (int turn = 0; turn < 6; turn++) {
        story_work(&story, GAME, 4, "parse<load<main");
        story_work(&story, GAME, 4, "inflate<load<main");
    }
    story_end_frame(&story);
    char *rows = rows_of_the_hitch();
    assert_int_equal(count_of(rows, "parse"), 1);
    assert_int_equal(count_of(rows, "inflate"), 1);
    assert_int_equal(count_of(rows, "[on and off until"), 2);
    assert_int_equal(count_of(rows, "[pacing]"), 1);
    free(rows);
}

static void a_swap_that_blocks_for_many_periods_is_no_pacing(void **state) {
    (void)state;
    story_work(&story, GAME, 2, "update<main");
    story_event(&story, GAME, 158, (struct event){.type = EVENT_DRIVER, .wait = JD_WAIT_PRESENT});
    story_wait(&story, GAME, 158, (struct event){.wait = JD_WAIT_POLL}, "swap<main");
    story_present(&story);
    char *rows = rows_of_the_hitch();
    assert_int_equal(count_of(rows, " 158.00  game    present"), 1);
    assert_int_equal(count_of(rows, "[pacing]"), 0);
    free(rows);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, samples_that_take_turns_are_joined),
        STORY_AFTER(begin, a_swap_that_blocks_for_many_periods_is_no_pacing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
