/* The findings `periodic` and `onset`, on simulated times of hitches at 60 Hz. */
#include <math.h>

#include "testing.h"

#include "analysis/findings/contenders.h"
#include "analysis/findings/onset.h"
#include "analysis/findings/periodic.h"
#include "base/units.h"
#include "show.h"

static const int64_t FRAME_NS = SECOND / 60;

static struct occurrences hitches;
static struct show dice;
static struct periodic_finding periodic;
static struct onset_finding onset;

static int begin(void **state) {
    (void)state;
    hitches = (struct occurrences){0};
    dice.seed = 1;
    return 0;
}

static int end(void **state) {
    (void)state;
    occurrences_free(&hitches);
    return 0;
}

static void add_with(double seconds, double lost_ms, const char *op) {
    uint64_t frame = (uint64_t)ceil(seconds * 60);
    int64_t start_ns = (int64_t)frame * FRAME_NS, lost_ns = (int64_t)(lost_ms * 1e6);
    occurrences_add(&hitches, (struct occurrence){frame, start_ns, start_ns + FRAME_NS + lost_ns, lost_ns, 0},
                    PHASE_PLAY, &(struct op_names){{op}});
}

static void add(double seconds) {
    add_with(seconds, 17, NULL);
}

static double random_gap(double mean) {
    return 0.02 - mean * log(show_random(&dice, 1e-9, 1));
}

static void add_at_random(double from, double until, double mean_gap) {
    double seconds = from + random_gap(mean_gap);
    while (seconds < until) {
        add_with(seconds, 17 + random_gap(20), NULL);
        seconds += random_gap(mean_gap);
    }
}

static bool is_periodic(void) {
    occurrences_sort(&hitches.latest);
    return find_periodic(&hitches.latest, FRAME_NS, &periodic);
}

static bool has_onset(int seconds) {
    occurrences_sort(&hitches.sample);
    return find_onset(&hitches, 0, seconds * SECOND, &onset);
}

TEST(a_timer_shows_through_missed_and_stray_hitches) {
    for (int tick = 1; tick < 30; tick++) {
        if (tick % 7)
            add(tick * 0.51);
        if (tick % 13 == 0)
            add(tick * 0.51 + 0.2);
    }
    assert_true(is_periodic());
    assert_in_range(periodic.period_ns / MILLISECOND, 508, 512);
    assert_int_equal(periodic.period_frames, 0);
}

TEST(a_burst_at_each_tick_is_one_occurrence) {
    for (int tick = 1; tick < 7; tick++)
        for (int frame = 0; frame < 4; frame++)
            add(tick * 30 + (frame - 0.5) / 60);
    assert_true(is_periodic());
    assert_int_equal((periodic.period_ns + MILLISECOND) / SECOND, 30);
}

TEST(a_count_of_frames_is_a_period_though_their_lengths_vary) {
    int64_t time_ns = 0;
    for (uint64_t frame = 100; frame <= 1000; frame += 100) {
        time_ns += (int64_t)show_random(&dice, 1e9, 3e9);
        occurrences_add(&hitches, (struct occurrence){frame, time_ns, time_ns + 1, 1, 0}, PHASE_PLAY,
                        &(struct op_names){0});
    }
    assert_true(is_periodic());
    assert_int_equal(periodic.period_ns, 0);
    assert_int_equal(periodic.period_frames, 100);
}

TEST(three_hitches_are_too_few) {
    for (int tick = 1; tick <= 3; tick++)
        add(tick * 10);
    assert_false(is_periodic());
}

TEST(random_hitches_seldom_get_a_finding) {
    static const double MEAN_GAPS[] = {0.05, 0.2, 0.5, 2, 8};
    int found = 0;
    for (size_t run = 0; run < 1000; run++) {
        add_at_random(0, 60, MEAN_GAPS[run % COUNT_OF(MEAN_GAPS)]);
        found += is_periodic() || has_onset(60);
        occurrences_free(&hitches);
        hitches = (struct occurrences){0};
    }
    assert_in_range(found, 0, 2);
}

TEST(a_cause_that_begins_late_in_a_long_run) {
    add_at_random(25 * 60, 3600, 0.5);
    assert_true(has_onset(3600));
    assert_int_equal(onset.how, ONSET_BEGAN);
    assert_int_equal(onset.time_ns / SECOND / 60, 25);
    assert_in_range(hitches.sample.count + hitches.latest.count, 100, 256);
}

TEST(one_that_came_and_went_has_no_onset) {
    add_at_random(300, 330, 0.5);
    assert_false(has_onset(600));
}

TEST(nor_has_one_short_burst_at_the_end) {
    for (int frame = 0; frame < 100; frame++)
        add(58 + frame / 50.0);
    assert_false(has_onset(60));
}

TEST(a_cause_that_comes_more_often) {
    add_at_random(0, 400, 30);
    add_at_random(400, 600, 2);
    assert_true(has_onset(600));
    assert_int_equal(onset.how, ONSET_QUICKENED);
    assert_in_range(onset.time_ns / SECOND, 380, 420);
}

TEST(a_cause_that_takes_ever_longer) {
    for (int tick = 1; tick < 30; tick++)
        add_with(tick * 10, 10 + tick * 5 + show_random(&dice, 0, 15), NULL);
    assert_true(has_onset(300));
    assert_int_equal(onset.how, ONSET_LENGTHENED);
    assert_true(onset.late_ns > 3 * onset.early_ns);
}

static bool is_triggered(uint64_t frames_with_input) {
    struct op_totals input = {"input", .frames = frames_with_input};
    return find_trigger(&hitches, &(struct totals){.timed_frames = 1000, .ops = {&input, 1, 1}}, &onset);
}

TEST(an_op_is_a_trigger_only_if_most_frames_lack_it) {
    static const char INPUT[] = "input";
    for (int tick = 1; tick <= 12; tick++)
        add_with(tick, 17, INPUT);
    assert_true(is_triggered(100));
    assert_string_equal(onset.op, "input");
    assert_false(is_triggered(800));
    for (int tick = 13; tick <= 16; tick++)
        add(tick);
    assert_false(is_triggered(100));
}

TEST(the_contender_of_a_slow_stream_is_the_one_seen_most_at_the_time) {
    static const char INDEXER[] = "indexer", BACKUP[] = "backup";
    struct contenders contenders = {0};
    for (int look = 0; look < 100; look++) {
        struct event event =
            outsider_to_event(&(struct outsider){OUTSIDER_PROCESS, .name = look < 60 ? BACKUP : INDEXER});
        event.process = event.thread = 1;
        event.start_ns = event.end_ns = look * SECOND;
        contenders_add(&contenders, &event);
    }
    assert_ptr_equal(main_contender(&contenders, 1ull << 32 | 1, 70 * SECOND, 99 * SECOND).name, INDEXER);
    assert_true(main_contender(&contenders, 1ull << 32 | 1, 0, 99 * SECOND).flags & OUTSIDER_AMONG_OTHERS);
    assert_null(main_contender(&contenders, 1ull << 32 | 2, 0, 99 * SECOND).name);
    contenders_free(&contenders);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_timer_shows_through_missed_and_stray_hitches, begin, end),
        cmocka_unit_test_setup_teardown(a_burst_at_each_tick_is_one_occurrence, begin, end),
        cmocka_unit_test_setup_teardown(a_count_of_frames_is_a_period_though_their_lengths_vary, begin, end),
        cmocka_unit_test_setup_teardown(three_hitches_are_too_few, begin, end),
        cmocka_unit_test_setup_teardown(random_hitches_seldom_get_a_finding, begin, end),
        cmocka_unit_test_setup_teardown(a_cause_that_begins_late_in_a_long_run, begin, end),
        cmocka_unit_test_setup_teardown(one_that_came_and_went_has_no_onset, begin, end),
        cmocka_unit_test_setup_teardown(nor_has_one_short_burst_at_the_end, begin, end),
        cmocka_unit_test_setup_teardown(a_cause_that_comes_more_often, begin, end),
        cmocka_unit_test_setup_teardown(a_cause_that_takes_ever_longer, begin, end),
        cmocka_unit_test_setup_teardown(an_op_is_a_trigger_only_if_most_frames_lack_it, begin, end),
        cmocka_unit_test_setup_teardown(the_contender_of_a_slow_stream_is_the_one_seen_most_at_the_time, begin, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
