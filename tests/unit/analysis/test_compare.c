/* How often a comparison is wrong, on simulated pairs of runs. A number as the argument sets how many pairs. */
#include <math.h>
#include <stdio.h>

#include "analysis/compare/compare.h"
#include "base/units.h"
#include "testing.h"

static const int64_t PERIOD_NS = 16666667;
static int pair_count = 200;

struct program {
    int frames;
    double late_share;
    double burst;        /* the mean number of late frames that come together */
    double burst_spread; /* the mean number of frames from one of them to the next */
    double freeze_share;
    double slowness; /* added to every frame, as a share of it */
};

static double uniform(uint64_t *seed) {
    return (double)(random_next(seed) >> 11) * 0x1p-53;
}

static struct series simulate(struct program program, uint64_t *seed) {
    struct series series = {0};
    int bursts = 0;
    for (int index = 0; index < program.frames; index++) {
        bursts += uniform(seed) < program.late_share / program.burst;
        struct frame frame = {.class = FRAME_ON_TIME};
        int64_t interval_ns = PERIOD_NS + random_between(seed, -200, 200) * MICROSECOND;
        if (bursts && uniform(seed) * program.burst_spread < 1) {
            bursts -= uniform(seed) * program.burst < 1;
            frame.class = FRAME_LATE;
            interval_ns += PERIOD_NS * (uniform(seed) < 0.8 ? 1 : random_between(seed, 2, 6));
        } else if (program.freeze_share > 0 && uniform(seed) < program.freeze_share) {
            frame.class = FRAME_FREEZE;
            interval_ns = random_between(seed, 250, 900) * MILLISECOND;
        }
        frame.present.time_ns = (int64_t)((double)interval_ns * (1 + program.slowness));
        series_add(&series, &frame);
    }
    return series;
}

static double percent_called_worse(struct program old, struct program new, uint64_t seed) {
    int worse = 0;
    for (int pair = 0; pair < pair_count; pair++) {
        struct series old_series = simulate(old, &seed);
        struct series new_series = simulate(new, &seed);
        struct metric metrics[METRICS];
        compare_series((const struct series *[]){&old_series, &new_series}, 1, metrics);
        bool is_worse = false;
        for (enum metric_kind kind = 0; kind < METRICS; kind++)
            is_worse |= metrics[kind].change == CHANGE_WORSE;
        worse += is_worse;
        series_free(&old_series);
        series_free(&new_series);
    }
    double percent = 100.0 * worse / pair_count;
    printf(
        "%5d and %5d frames, %.1f%% and %.1f%% late, bursts of %2.0f spread by %2.0f, %.2f%% freezes: %5.1f%% worse\n",
        old.frames, new.frames, 100 * old.late_share, 100 * new.late_share, old.burst, old.burst_spread,
        100 * new.freeze_share, percent);
    return percent;
}

TEST(the_same_program_is_seldom_called_worse) {
    static const struct program PROGRAMS[] = {
        {20000, 0.002, 1, 1, 0, 0},     {20000, 0.01, 1, 1, 0.0005, 0}, {20000, 0.002, 4, 1, 0, 0},
        {20000, 0.01, 4, 5, 0.0005, 0}, {20000, 0.01, 20, 3, 0, 0},     {2000, 0.05, 8, 2, 0.001, 0},
    };
    for (size_t index = 0; index < COUNT_OF(PROGRAMS); index++)
        assert_true(percent_called_worse(PROGRAMS[index], PROGRAMS[index], index) <= 5);
}

TEST(runs_of_unequal_length_are_no_more_often_called_worse) {
    struct program longer = {20000, 0.002, 4, 2, 0.0001, 0};
    struct program shorter = {2000, 0.002, 4, 2, 0.0001, 0};
    assert_true(percent_called_worse(longer, shorter, 10) <= 5);
    assert_true(percent_called_worse(shorter, longer, 11) <= 5);
}

static double percent_caught(double burst, double spread) {
    return percent_called_worse((struct program){20000, 0.002, burst, spread, 0, 0},
                                (struct program){20000, 0.01, burst, spread, 0, 0}, 20);
}

TEST(five_times_the_late_share_is_caught) {
    assert_true(percent_caught(1, 1) >= 95);
    assert_true(percent_caught(4, 3) >= 95);
    /* Here the old run has five bursts on average, which is little to go by. */
    assert_true(percent_caught(8, 3) >= 70);
}

TEST(more_freezes_and_slower_frames_are_caught) {
    struct program old = {5000, 0.002, 1, 1, 0, 0};
    assert_true(percent_called_worse(old, (struct program){5000, 0.002, 1, 1, 0.003, 0}, 30) >= 95);
    assert_true(percent_called_worse(old, (struct program){5000, 0.002, 1, 1, 0, 0.1}, 31) >= 95);
}

TEST(chances_agree_with_the_binomial_and_poisson_distributions) {
    assert_true(fabs(chance_of_second(0, 5, 0.5) - 1.0 / 64) < 1e-9);
    assert_true(fabs(chance_of_second(2, 8, 0.5) - (45.0 / 2 + 10 + 1) / 1024) < 1e-9);
    assert_true(fabs(chance_of_second(1e6, 1e6, 0.5) - 0.5) < 1e-6);
    assert_true(fabs(count_estimate(10).low - 4.795) < 0.02 && fabs(count_estimate(10).high - 18.39) < 0.02);
    assert_true(ratio_estimate(3, 0, 0.05).low == 0 && isinf(ratio_estimate(0, 3, 0.05).high));
}

/* main calls `function`, which may call `callee`. */
static void add_cause(struct stream_report *stream, struct catalog *catalog, const char *function, const char *callee,
                      uint64_t frames) {
    const char *names[] = {"main", function, callee};
    const char *empty = catalog_string(catalog, "");
    struct cause cause = {KIND_CPU, .thread_group = {catalog_string(catalog, "game"), NULL, false},
                          .unusual = callee ? 3 : 1};
    for (size_t index = 0; index < COUNT_OF(names) && names[index]; index++) {
        struct location location = {catalog_string(catalog, names[index]), empty, empty, empty, .address = frames};
        cause.stack = catalog_stack(catalog, cause.stack, catalog_location(catalog, &location), false);
    }
    ARRAY_PUSH(stream->groups, (struct group){cause, frames, .lost_ns = (int64_t)frames * PERIOD_NS});
}

TEST(causes_are_matched_by_name) {
    struct catalog catalogs[RUNS] = {0};
    struct stream_report old = {.totals.frames = 10000};
    struct stream_report new = {.totals.frames = 10000};
    add_cause(&old, &catalogs[RUN_OLD], "save", NULL, 7);
    add_cause(&old, &catalogs[RUN_OLD], "load", NULL, 10);
    add_cause(&old, &catalogs[RUN_OLD], "sort", NULL, 12);
    add_cause(&new, &catalogs[RUN_NEW], "load", "inflate", 40);
    add_cause(&new, &catalogs[RUN_NEW], "sort", NULL, 14);
    add_cause(&new, &catalogs[RUN_NEW], "compile", NULL, 5);
    cause_changes changes = compare_causes((const struct stream_report *[]){&old, &new}, 1);
    const char *expected[] = {[CAUSE_NEW] = "compile", [CAUSE_GROWN] = "inflate", [CAUSE_GONE] = "save", "sort"};
    assert_int_equal(changes.count, COUNT_OF(expected));
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        assert_int_equal(changes.items[index].status, index);
        assert_string_equal(changes.items[index].cause->stack->location->function, expected[index]);
    }
    ARRAY_FREE(changes);
    ARRAY_FREE(old.groups);
    ARRAY_FREE(new.groups);
    catalog_free(&catalogs[RUN_OLD]);
    catalog_free(&catalogs[RUN_NEW]);
}

int main(int count, char **words) {
    if (count > 1)
        pair_count = (int)strtol(words[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_program_is_seldom_called_worse),
        cmocka_unit_test(runs_of_unequal_length_are_no_more_often_called_worse),
        cmocka_unit_test(five_times_the_late_share_is_caught),
        cmocka_unit_test(more_freezes_and_slower_frames_are_caught),
        cmocka_unit_test(chances_agree_with_the_binomial_and_poisson_distributions),
        cmocka_unit_test(causes_are_matched_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
