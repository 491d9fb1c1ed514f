/* What a fix would bring, and loading. The story's frames are 20 ms apart, and on-time ones hold 4 ms of work. */
#include "testing.h"

#include "analysis/cause/fixes.h"
#include "base/units.h"
#include "story_test.h"
#include "ui/text/cause_name.h"
#include "ui/text/fixes.h"
#include "ui/text/summary.h"

enum { GO = 0x1000, DONE = 0x2000, TABLE = 0x3000 };

static const struct report *report;
static const struct stream_report *stream;

/* The frame's usual work, and then some on-time frames. */
static void go_on(void) {
    story_smooth(&story, 12, 4);
}

static void finish(void) {
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    report = analysis_finish(story.analysis);
    stream = report->streams.items[0];
}

static const struct group *cause(const char *wanted) {
    ARRAY_EACH (group, stream->groups) {
        char *name = group_name(group);
        bool is_it = strstr(name, wanted);
        free(name);
        if (is_it)
            return group;
    }
    fail_msg("no cause is named %s", wanted);
    return NULL;
}

static void assert_gain(const struct gain *gain, int frames, int saved_ms) {
    assert_int_equal(gain->frames_on_time, frames);
    assert_int_equal(gain->saved_ns / MILLISECOND, saved_ms);
}

static void nap(uint32_t thread, double ms, const char *stack) {
    story_wait(&story, thread, ms, (struct event){.wait = JD_WAIT_SLEEP}, stack);
}

static void start_job(uint32_t worker) {
    story_hand_over(&story, GAME, worker, JD_WAIT_SEMAPHORE, GO + worker);
}

/* A wait that need not block leaves no record. */
static void await_job(uint32_t worker) {
    if (story.now_ms[worker] > story.now_ms[GAME])
        story_hand_over(&story, worker, GAME, JD_WAIT_SEMAPHORE, DONE + worker);
}

static char *summary(void) {
    static char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    print_summary(&(struct printer){out, NULL}, report, (struct terminal_size){0});
    fclose(out);
    return text;
}

TEST(a_lone_cause_gives_back_all_that_it_lost) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 44, "pathfind<main");
    go_on();
    finish();
    assert_gain(&cause("pathfind")->if_fixed, 1, 40);
    assert_non_null(strstr(summary(), "1. pathfind: 1 frame on time, 40 ms saved\n"));
    assert_non_null(strstr(summary(), "That would leave none late.\n"));
}

TEST(a_script_is_fixed_in_its_own_function_and_not_in_what_that_calls) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 20, "script_rank<main");
    story_work(&story, GAME, 64, "sort<script_rank<main");
    go_on();
    finish();
    assert_non_null(strstr(summary(), "1. script_rank: 1 frame on time, 80 ms saved\n"));
}

TEST(a_fix_that_adds_next_to_nothing_is_left_out) {
    struct gain_table table = {0};
    group_array groups = {0};
    static const struct gain GAINS[] = {{.frames_on_time = 9, .saved_ns = SECOND},
                                        {.frames_on_time = 1, .saved_ns = 8 * MILLISECOND},
                                        {.saved_ns = 5 * MILLISECOND}};
    for (uint32_t id = 1; id <= COUNT_OF(GAINS); id++) {
        ARRAY_PUSH(groups, (struct group){.cause.kind = KIND_CPU, .id = id, .play.frames = 1});
        gain_table_add(&table, (uint32_t[MAX_CAUSES]){id}, &(struct gains){.of[1] = GAINS[id - 1]}, false);
    }
    assert_int_equal(choose_fixes(&table, &groups).count, 2);
    gain_table_free(&table);
    ARRAY_FREE(groups);
}

TEST(a_frame_with_two_causes_needs_both_fixes) {
    story_smooth(&story, 80, 4);
    for (int round = 0; round < 3; round++) {
        story_work(&story, GAME, 44, "pathfind<main");
        if (round)
            nap(GAME, 24, "read_disc<main");
        go_on();
    }
    finish();
    assert_gain(&cause("pathfind")->if_fixed, 1, 3 * 40);
    assert_gain(&cause("read_disc")->if_fixed, 0, 2 * 20);
    assert_int_equal(stream->fixes.count, 2);
    assert_int_equal(stream->fixes.best[0].group, cause("pathfind")->id);
    assert_gain(&stream->fixes.best[1].gain, 3, 40 + 2 * 60);
    assert_non_null(strstr(summary(), "2. a sleep in read_disc: 2 more frames on time, 40 ms saved\n"));
    struct text_buffer buffer;
    print_gain(text_buffer_open(&buffer), PLAIN, &cause("read_disc")->if_fixed, false, false);
    char *text = text_buffer_close(&buffer);
    assert_string_equal(text, "40 ms saved, but its frames stay late");
    free(text);
}

TEST(work_beside_the_path_holds_the_frame_up_instead) {
    story_smooth(&story, 80, 4);
    for (int round = 0; round < 2; round++) {
        start_job(LOADER);
        story_work(&story, LOADER, 88, "bake_light<bake");
        if (round)
            nap(GAME, 44, "read_disc<main");
        await_job(LOADER);
        go_on();
    }
    finish();
    assert_int_equal(cause("bake_light")->frames, 2);
    assert_gain(&cause("bake_light")->if_fixed, 1, 80 + 40);
}

TEST(so_does_a_worker_that_finished_first_if_frames_wait_for_it) {
    for (int frame = 0; frame < 120; frame++) {
        start_job(PHYSICS);
        story_work(&story, PHYSICS, frame == 100 ? 28 : 4, "step<simulate");
        if (frame == 80 || frame == 100)
            story_work(&story, GAME, 68, "pathfind<main");
        await_job(PHYSICS);
        story_smooth(&story, 1, 4);
    }
    finish();
    assert_gain(&cause("pathfind")->if_fixed, 1, 60 + 40);
}

TEST(but_not_one_that_no_frame_waits_for) {
    story_smooth(&story, 80, 4);
    start_job(LOADER);
    story_work(&story, LOADER, 28, "prefetch<load");
    story_work(&story, GAME, 68, "pathfind<main");
    go_on();
    finish();
    assert_gain(&cause("pathfind")->if_fixed, 1, 60);
}

TEST(a_job_that_is_handed_out_sooner_ends_sooner) {
    for (int frame = 0; frame < 100; frame++) {
        if (frame == 80)
            story_work(&story, GAME, 44, "pathfind<main");
        start_job(PHYSICS);
        story_work(&story, PHYSICS, 8, "step<simulate");
        await_job(PHYSICS);
        story_smooth(&story, 1, 4);
    }
    finish();
    assert_gain(&cause("pathfind")->if_fixed, 1, 40);
}

static void hold_lock_from_frame_start(double ms, const char *stack) {
    nap(LOADER, story.now_ms[GAME] - story.now_ms[LOADER], "idle<load");
    story_work(&story, LOADER, ms, stack);
}

TEST(coming_sooner_to_a_lock_that_is_long_held_gains_nothing) {
    story_smooth(&story, 80, 4);
    hold_lock_from_frame_start(88, "compact<load");
    nap(GAME, 44, "read_disc<main");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, TABLE);
    go_on();
    finish();
    assert_gain(&cause("read_disc")->if_fixed, 0, 0);
    assert_gain(&cause("compact")->if_fixed, 0, 40);
    assert_gain(&stream->fixes.best[1].gain, 1, 80);
}

TEST(a_brief_wait_for_a_lock_takes_no_gain_away) {
    story_smooth(&story, 80, 4);
    hold_lock_from_frame_start(45, "mix<load");
    nap(GAME, 44, "read_disc<main");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, TABLE);
    go_on();
    finish();
    assert_gain(&cause("read_disc")->if_fixed, 1, 40);
}

TEST(a_freeze_may_become_a_late_frame) {
    story_smooth(&story, 80, 4);
    nap(GAME, 400, "read_disc<main");
    story_work(&story, GAME, 28, "pathfind<main");
    go_on();
    finish();
    const struct gain *gain = &cause("read_disc")->if_fixed;
    assert_gain(gain, 0, 400);
    assert_int_equal(gain->freezes, 1);
    assert_int_equal(gain->late_frames, -1);
}

TEST(an_unknown_cause_is_no_fix) {
    story_smooth(&story, 80, 4);
    story.now_ms[GAME] += 60;
    go_on();
    finish();
    assert_int_equal(stream->groups.count, 1);
    assert_int_equal(stream->fixes.count, 0);
}

TEST(loading_ranks_below_play_and_totals_still_count_it) {
    story_smooth(&story, 5, 4);
    story_work(&story, GAME, 1000, "read_archives<main");
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 600, "parse<Level::load<main");
    go_on();
    story_work(&story, GAME, 24, "pathfind<main");
    go_on();
    finish();
    assert_int_equal(stream->totals.freezes, 2);
    assert_ptr_equal(cause("pathfind"), &stream->groups.items[0]);
    assert_int_equal(cause("read_archives")->loading.frames, 1);
    assert_int_equal(cause("parse")->loading.frames, 1);
    assert_int_equal(stream->fixes.count, 1);
    assert_non_null(strstr(summary(), "3.5 s  game ran pathfind < main\nWhile loading, 1.6"));
    assert_non_null(strstr(summary(), "That would leave none late, and 2 freezes.\n"));
}

TEST(a_freeze_in_play_is_no_loading) {
    story_smooth(&story, 80, 4);
    story_work(&story, GAME, 600, "load_map_tile<main");
    go_on();
    finish();
    assert_int_equal(stream->groups.items[0].play.frames, 1);
}

TEST(nor_is_the_first_hitch_of_a_cause_that_goes_on) {
    story_smooth(&story, 5, 4);
    for (int round = 0; round < 8; round++) {
        story_work(&story, GAME, 24, "pathfind<main");
        go_on();
    }
    finish();
    assert_int_equal(cause("pathfind")->play.frames, 8);
}

TEST(nor_are_the_first_frames_of_a_game_that_never_keeps_up) {
    analysis_add(story.analysis, &(struct entry){ENTRY_REFRESH, 1, .refresh = {.stream = 1, .hz = 50}});
    story_smooth(&story, 150, 28);
    finish();
    assert_int_equal(stream->groups.items[0].play.frames, 150);
}

TEST(the_summary_of_many_causes_fits_one_screen) {
    story_smooth(&story, 5, 4);
    for (int job = 0; job < 100; job++) {
        char stack[32];
        snprintf(stack, sizeof stack, "job_%d<main", job < 10 ? job : 10 + job % 10);
        story_work(&story, GAME, job < 10 ? 400 : 44, stack);
        story_smooth(&story, job < 9 ? 2 : 30, 4);
    }
    finish();
    int lines = 0;
    for (const char *letter = summary(); *letter; letter++)
        lines += *letter == '\n';
    assert_non_null(strstr(summary(), "While loading"));
    assert_non_null(strstr(summary(), " every "));
    assert_in_range(lines, 15, 21);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(a_lone_cause_gives_back_all_that_it_lost),
        STORY(a_script_is_fixed_in_its_own_function_and_not_in_what_that_calls),
        STORY(a_fix_that_adds_next_to_nothing_is_left_out),
        STORY(a_frame_with_two_causes_needs_both_fixes),
        STORY(work_beside_the_path_holds_the_frame_up_instead),
        STORY(so_does_a_worker_that_finished_first_if_frames_wait_for_it),
        STORY(but_not_one_that_no_frame_waits_for),
        STORY(a_job_that_is_handed_out_sooner_ends_sooner),
        STORY(coming_sooner_to_a_lock_that_is_long_held_gains_nothing),
        STORY(a_brief_wait_for_a_lock_takes_no_gain_away),
        STORY(a_freeze_may_become_a_late_frame),
        STORY(an_unknown_cause_is_no_fix),
        STORY(loading_ranks_below_play_and_totals_still_count_it),
        STORY(a_freeze_in_play_is_no_loading),
        STORY(nor_is_the_first_hitch_of_a_cause_that_goes_on),
        STORY(nor_are_the_first_frames_of_a_game_that_never_keeps_up),
        STORY(the_summary_of_many_causes_fits_one_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
