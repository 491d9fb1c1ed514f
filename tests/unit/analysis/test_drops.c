/* Why a player dropped frames. The story's LOADER is its decoder. */
#include "testing.h"

#include "story_test.h"
#include "ui/text/sentence.h"

/* The decoder works, and rests until the frame has been presented. */
static void decode(int ms, const char *stack, double until_ms) {
    for (int done_ms = 0; done_ms < ms; done_ms += 4)
        story_work(&story, LOADER, 4, stack);
    story_wait(&story, LOADER, until_ms - story.now_ms[LOADER], (struct event){.wait = JD_WAIT_SLEEP}, "rest<decode");
}

static void play(int frames) {
    while (frames--) {
        decode(4, "decode_delta<decode", story.now_ms[GAME] + STORY_PERIOD_MS);
        story_smooth(&story, 1, 2);
    }
}

/* The player works, and sleeps in its usual place until the frame after the next two is due. */
static const struct hitch *drop_two(double work_ms, const char *stack) {
    story_work(&story, GAME, work_ms, stack);
    story_wait(&story, GAME, 3 * STORY_PERIOD_MS - work_ms, (struct event){.wait = JD_WAIT_SLEEP}, "limit<main");
    story.dropped = 2;
    story_present(&story);
    play(20);
    return story_hitch(&story);
}

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    play(80);
    return 0;
}

static void assert_says(const struct hitch *hitch, const char *expected) {
    char *text = cause_sentence(hitch->cause);
    assert_string_equal(text, expected);
    assert_int_equal(hitch->other_cause_count, 0);
    free(text);
}

static void a_slow_decoder_is_named_though_nobody_waited_for_it(void **state) {
    (void)state;
    decode(48, "decode_keyframe<decode", story.now_ms[GAME] + 3 * STORY_PERIOD_MS);
    assert_says(drop_two(2, "update<main"),
                "loader ran decode_keyframe < decode, and video frames were dropped meanwhile (inferred)");
}

static void the_players_own_work_comes_first(void **state) {
    (void)state;
    decode(4, "decode_delta<decode", story.now_ms[GAME] + 3 * STORY_PERIOD_MS);
    assert_says(drop_two(30, "draw_subtitles<main"), "game ran draw_subtitles < main");
}

static void the_limiter_is_never_blamed(void **state) {
    (void)state;
    decode(12, "decode_delta<decode", story.now_ms[GAME] + 3 * STORY_PERIOD_MS);
    assert_says(drop_two(3, "update<main"),
                "unknown: game dropped video frames, and no thread did enough extra work to explain that");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY_AFTER(begin, a_slow_decoder_is_named_though_nobody_waited_for_it),
        STORY_AFTER(begin, the_players_own_work_comes_first),
        STORY_AFTER(begin, the_limiter_is_never_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
