/* The fates of pictures and the findings about the display, on a simulated display with exact times. */
#include <math.h>

#include "story.h"
#include "testing.h"
#include "ui/text/findings.h"

struct rig {
    double fps, hz;
    double seconds;
    bool without_fates, may_vary;
    bool follows_program;          /* variable refresh: each picture appears 2 ms after its present */
    double stop_ms, stop_for_ms;   /* the display server does nothing then */
    enum outsider_kind stop_state; /* as the recorder saw it */
    double hide_ms, hide_for_ms;   /* it discards each picture when the next comes */
    double hitch_ms, hitch_for_ms; /* the program presents nothing then */
    bool rests;                    /* and says so */

    struct analysis *analysis;
    const struct report *report;
    const struct screen *screen;
};

static bool is_within(double ms, double from_ms, double for_ms) {
    return ms >= from_ms && ms < from_ms + for_ms;
}

static double next_present_ms(const struct rig *rig, double ms) {
    do
        ms += 1000 / rig->fps;
    while (is_within(ms, rig->hitch_ms, rig->hitch_for_ms));
    return ms;
}

/* The first refresh after the server has seen the picture. */
static double refresh_after(const struct rig *rig, double ms) {
    if (is_within(ms, rig->stop_ms, rig->stop_for_ms))
        ms = rig->stop_ms + rig->stop_for_ms;
    return rig->follows_program ? ms + 2 : ceil(ms * rig->hz / 1000) * 1000 / rig->hz;
}

static void add_fate(struct rig *rig, double before_ms, double ms, double next_ms) {
    double shown_ms = refresh_after(rig, ms);
    bool is_stopped = is_within(ms, rig->stop_ms, rig->stop_for_ms + 1000 / rig->hz);
    struct picture_entry picture = {1, story_ns(ms), story_ns(ms) - story_ns(before_ms), PICTURE_SYNCED,
                                    is_stopped ? (uint8_t)rig->stop_state : OUTSIDER_NONE};
    if (rig->rests && ms - before_ms > 100)
        picture.flags |= PICTURE_AFTER_REST;
    if (is_within(ms, rig->hide_ms, rig->hide_for_ms) || refresh_after(rig, next_ms) == shown_ms) {
        picture.flags = PICTURE_DISCARDED;
        shown_ms = is_within(next_ms, rig->stop_ms, rig->stop_for_ms) ? rig->stop_ms + rig->stop_for_ms : next_ms;
    }
    analysis_add(rig->analysis, &(struct entry){ENTRY_PICTURE, story_ns(shown_ms), .picture = picture});
}

static void play(struct rig *rig) {
    rig->analysis = analysis_new(&(struct analysis_options){.summary_only = true});
    struct catalog *names = analysis_catalog(rig->analysis);
    analysis_add(rig->analysis,
                 &(struct entry){ENTRY_STREAM, story_ns(0),
                                 .stream = {1, 1, JD_SOURCE_EGL, .name = catalog_string(names, "game")}});
    analysis_add(rig->analysis, &(struct entry){ENTRY_DISPLAY, story_ns(0),
                                                .display = {1, DISPLAY_WAYLAND, rig->hz, rig->may_vary,
                                                            catalog_string(names, "kwin"), 77}});
    double before_ms = 1.01 - 1000 / rig->fps;
    for (int frame = 0; before_ms + 1000 / rig->fps < 1000 * (rig->seconds > 0 ? rig->seconds : 10); frame++) {
        double ms = next_present_ms(rig, before_ms);
        struct present present = {story_ns(ms), .hold = 1, .moving = true, .idle = rig->rests && ms - before_ms > 100};
        analysis_add(rig->analysis, &(struct entry){ENTRY_PRESENT, present.time_ns, .present = {1, 0, present}});
        if (!rig->without_fates)
            add_fate(rig, frame ? before_ms : ms, ms, next_present_ms(rig, ms));
        before_ms = ms;
    }
    rig->report = analysis_finish(rig->analysis);
    rig->screen = &rig->report->streams.items[0]->screen;
}

/* Checks the text of all findings, and frees the analysis. */
static void expect(struct rig *rig, const char *wanted) {
    char text[1000] = "";
    struct printer printer = {fmemopen(text, sizeof text, "w"), NULL};
    if (!rig->analysis)
        play(rig);
    print_findings(&printer, rig->report, rig->report->streams.items[0]);
    fclose(printer.out);
    if (*wanted ? !strstr(text, wanted) || rig->report->findings.count != 1 : *text)
        fail_msg("wanted \"%s\", and got \"%s\"", wanted, text);
    analysis_free(rig->analysis);
}

static void assert_ms(const struct rig *rig, enum screen_measure measure, double median_ms, double most_ms) {
    const struct distribution *times = &rig->screen->distributions[measure];
    assert_true(fabs(distribution_percentile_ns(times, 50) / 1e6 - median_ms) < 0.1);
    assert_true(fabs(to_ms(times->max_ns) - most_ms) < 0.1);
}

TEST(a_program_at_the_displays_rate_is_healthy) {
    struct rig rig = {60, .hz = 60};
    play(&rig);
    assert_int_equal(rig.screen->shown, 600);
    assert_int_equal(rig.screen->discarded + rig.screen->repeated + rig.screen->uneven, 0);
    assert_ms(&rig, SCREEN_ON_SCREEN, 16.67, 16.67);
    assert_ms(&rig, SCREEN_LATENCY, 15.66, 15.66);
    assert_ms(&rig, SCREEN_ANIMATION_ERROR, 0, 0);
    expect(&rig, "");
}

TEST(fifty_on_sixty_repeats_ten_pictures_a_second) {
    struct rig rig = {50, .hz = 60};
    play(&rig);
    assert_in_range(rig.screen->repeated, 99, 100);
    assert_int_equal(rig.screen->held.count, 0);
    assert_ms(&rig, SCREEN_ANIMATION_ERROR, 3.33, 13.33);
    expect(&rig, "game ran at 50 fps on a 60 Hz display: a picture is repeated 10 times a second");
}

TEST(ninety_on_sixty_discards_a_third) {
    struct rig rig = {90, .hz = 60};
    play(&rig);
    assert_in_range(rig.screen->discarded, 299, 300);
    assert_int_equal(rig.screen->held.count, 0);
    expect(&rig, "30 of its pictures a second cannot be shown");
}

TEST(the_rate_alone_gives_the_finding) {
    expect(&(struct rig){60, .hz = 144, .without_fates = true}, "pictures stay for 2 or 3 refreshes");
    expect(&(struct rig){62.5, .hz = 60, .without_fates = true}, "62.5 fps on a 60 Hz display");
}

TEST(rates_that_fit_are_no_finding) {
    expect(&(struct rig){30, .hz = 60}, "");
    expect(&(struct rig){48, .hz = 144}, "");
    expect(&(struct rig){120, .hz = 60}, "");
    expect(&(struct rig){60, .hz = 59.94}, "");
    expect(&(struct rig){50, .hz = 360}, "");
}

TEST(nothing_is_claimed_of_an_unknown_or_variable_rate) {
    expect(&(struct rig){50, .hz = 0, .without_fates = true}, "");
    expect(&(struct rig){50, .hz = 60, .without_fates = true, .may_vary = true}, "");
    expect(&(struct rig){50, .hz = 60, .follows_program = true}, "");
    expect(&(struct rig){50, .hz = 60, .may_vary = true}, "a picture is repeated");
}

TEST(a_stopped_server_is_named) {
    struct rig rig = {60, .hz = 60, .stop_ms = 2000, .stop_for_ms = 145, .stop_state = OUTSIDER_STOPPED_PEER};
    play(&rig);
    assert_int_equal(rig.screen->held.count, 1);
    assert_int_equal(rig.screen->discarded, 8);
    assert_int_equal(rig.screen->repeated, 8);
    assert_ms(&rig, SCREEN_ON_SCREEN, 16.67, 150);
    expect(&rig, "while the display server kwin (pid 77) was stopped.");
}

TEST(a_server_that_was_not_seen_at_fault_shares_the_suspicion) {
    expect(&(struct rig){60, .hz = 60, .stop_ms = 2000, .stop_for_ms = 595}, "waiting for the GPU or for the display");
}

TEST(one_brief_holdup_is_counted_but_is_no_finding) {
    struct rig rig = {60, .hz = 60, .stop_ms = 2000, .stop_for_ms = 45, .stop_state = OUTSIDER_BUSY_PEER};
    play(&rig);
    assert_int_equal(rig.screen->held.count, 1);
    expect(&rig, "");
}

TEST(a_hidden_window_is_no_fault) {
    for (int for_ms = 3000; for_ms < 10000; for_ms *= 3) { /* the second lasts to the end */
        struct rig rig = {60, .hz = 60, .hide_ms = 2000, .hide_for_ms = for_ms};
        play(&rig);
        assert_int_equal(rig.screen->discarded + rig.screen->repeated + rig.screen->held.count, 0);
        assert_true(fabs(to_ms(rig.screen->hidden_ns) - fmin(for_ms, 8000)) < 20);
        assert_ms(&rig, SCREEN_ON_SCREEN, 16.67, 16.67);
        expect(&rig, "");
    }
}

TEST(a_late_program_is_no_holdup) {
    struct rig rig = {60, .hz = 60, .hitch_ms = 2000, .hitch_for_ms = 200};
    play(&rig);
    assert_int_equal(rig.screen->held.count, 0);
    assert_int_equal(rig.screen->repeated, 12);
    expect(&rig, "");
}

TEST(a_picture_may_stay_through_a_rest) {
    struct rig rig = {60, .hz = 60, .hitch_ms = 2000, .hitch_for_ms = 2000, .rests = true};
    play(&rig);
    assert_int_equal(rig.screen->repeated, 0);
    assert_ms(&rig, SCREEN_ON_SCREEN, 16.67, 16.67);
    expect(&rig, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_at_the_displays_rate_is_healthy),
        cmocka_unit_test(fifty_on_sixty_repeats_ten_pictures_a_second),
        cmocka_unit_test(ninety_on_sixty_discards_a_third),
        cmocka_unit_test(the_rate_alone_gives_the_finding),
        cmocka_unit_test(rates_that_fit_are_no_finding),
        cmocka_unit_test(nothing_is_claimed_of_an_unknown_or_variable_rate),
        cmocka_unit_test(a_stopped_server_is_named),
        cmocka_unit_test(a_server_that_was_not_seen_at_fault_shares_the_suspicion),
        cmocka_unit_test(one_brief_holdup_is_counted_but_is_no_finding),
        cmocka_unit_test(a_hidden_window_is_no_fault),
        cmocka_unit_test(a_late_program_is_no_holdup),
        cmocka_unit_test(a_picture_may_stay_through_a_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
