/* Percentiles and lows, held against the same formulas on a sorted list. */
#include <math.h>

#include "analysis/frames/stored_totals.h"
#include "base/units.h"
#include "testing.h"

typedef ARRAY(int64_t) time_array;

static int rising(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* Mostly around 13 ms, with a long tail. */
static time_array fill(struct distribution *distribution, size_t count, uint64_t seed) {
    time_array times = {0};
    for (size_t index = 0; index < count; index++) {
        int64_t most_ns = random_next(&seed) % 50 ? 15 * MILLISECOND : 200 * MILLISECOND;
        ARRAY_PUSH(times, random_between(&seed, 11 * MILLISECOND, most_ns));
        distribution_add(distribution, ARRAY_LAST(times));
        distribution_keep_worst(distribution, ARRAY_LAST(times));
    }
    ARRAY_SORT(times, rising);
    return times;
}

static double true_percentile(const time_array *times, double share) {
    double rank = (double)(times->count - 1) * share;
    const int64_t *below = &times->items[(size_t)rank];
    return (double)below[0] + (double)(below[1] - below[0]) * (rank - floor(rank));
}

static void assert_near(double found, double wanted, double percent) {
    if (!(fabs(found - wanted) <= wanted * percent / 100))
        fail_msg("%f is not within %g%% of %f", found, percent, wanted);
}

static void check_lows(size_t count, size_t one_in, bool exact) {
    struct distribution distribution = {0};
    time_array times = fill(&distribution, count, count);
    struct lows lows = distribution_lows(&distribution, one_in);
    double percent = exact ? 1e-7 : DISTRIBUTION_ERROR_PCT;
    assert_true(lows.known && lows.exact == exact);
    assert_near(lows.percentile_ns, true_percentile(&times, 1 - 1.0 / (double)one_in), percent);

    size_t worst_count = (count + one_in - 1) / one_in;
    double sum_ns = 0;
    for (size_t index = count - worst_count; index < count; index++)
        sum_ns += (double)times.items[index];
    assert_near(lows.mean_of_worst_ns, sum_ns / (double)worst_count, percent);

    size_t place = count;
    for (int64_t left_ns = distribution.total_ns / (int64_t)one_in; left_ns > 0;)
        left_ns -= times.items[--place];
    assert_near(lows.integral_ns, (double)times.items[place], percent);
    assert_near(distribution_percentile_ns(&distribution, 50), true_percentile(&times, 0.5), DISTRIBUTION_ERROR_PCT);
    distribution_free(&distribution);
    ARRAY_FREE(times);
}

TEST(lows_are_exact_up_to_a_hundred_thousand_frames) {
    check_lows(100, 100, true);
    check_lows(1171, 100, true);
    check_lows(1171, 1000, true);
    check_lows(102300, 100, true);
}

TEST(lows_of_a_longer_run_keep_their_stated_precision) {
    check_lows(102301, 100, false);
    check_lows(900000, 100, false);
    check_lows(200000, 1000, true);
}

TEST(too_few_frames_or_no_time_give_no_lows) {
    struct distribution distribution = {0};
    assert_true(distribution_percentile_ns(&distribution, 50) == 0);
    for (int index = 0; index < 99; index++)
        distribution_add(&distribution, MILLISECOND);
    assert_false(distribution_lows(&distribution, 100).known);
    distribution_free(&distribution);
    for (int index = 0; index < 200; index++)
        distribution_add(&distribution, 0);
    assert_false(distribution_lows(&distribution, 100).known);
    distribution_free(&distribution);
}

TEST(every_size_of_duration_has_a_bin) {
    for (int64_t ns = 1; ns <= TIME_MAX; ns += ns / 3 + 1) {
        struct distribution distribution = {0};
        distribution_add(&distribution, ns);
        distribution_add(&distribution, INT64_MAX);
        assert_near(distribution_percentile_ns(&distribution, 0), (double)ns,
                    ns < PAGE_BINS ? 0 : DISTRIBUTION_ERROR_PCT);
        distribution_free(&distribution);
    }
}

static void read_back(void *totals, const struct entry *entry) {
    totals_from_entry(totals, entry);
}

TEST(a_stored_and_merged_distribution_is_as_if_it_were_whole) {
    struct totals early = {0}, read = {0};
    struct distribution whole = {0}, late = {0};
    time_array times[] = {fill(&whole, 60000, 1), fill(&whole, 500, 2),
                          fill(&early.distributions[MEASURE_INTERVAL], 60000, 1), fill(&late, 500, 2)};
    /* More bins than one entry holds */
    for (int64_t ns = 1; ns < SECOND; ns += ns / 200 + 1)
        distribution_add(&early.distributions[MEASURE_WAIT], ns);
    totals_to_entries(&early, 1, 1, 0, read_back, &read);
    for (size_t bin = 0; bin < DISTRIBUTION_BINS; bin++)
        assert_int_equal(distribution_bin(&read.distributions[MEASURE_WAIT], bin),
                         distribution_bin(&early.distributions[MEASURE_WAIT], bin));

    distribution_merge(&late, &read.distributions[MEASURE_INTERVAL]);
    struct lows found = distribution_lows(&late, 100), wanted = distribution_lows(&whole, 100);
    assert_true(found.exact && found.percentile_ns == wanted.percentile_ns &&
                found.mean_of_worst_ns == wanted.mean_of_worst_ns && found.integral_ns == wanted.integral_ns);
    assert_int_equal(late.max_ns, whole.max_ns);
    for (size_t index = 0; index < COUNT_OF(times); index++)
        ARRAY_FREE(times[index]);
    totals_free(&early);
    totals_free(&read);
    distribution_free(&whole);
    distribution_free(&late);
}

TEST(nonsense_in_a_stored_distribution_does_no_harm) {
    uint64_t seed = 7;
    for (int round = 0; round < 300; round++) {
        struct totals totals = {0};
        for (int part = 0; part < 6; part++) {
            uint64_t values[40] = {random_next(&seed) % 5, random_next(&seed) % 4};
            for (size_t index = 2; index < COUNT_OF(values); index++)
                values[index] = random_next(&seed) >> random_next(&seed) % 64;
            totals_from_entry(&totals,
                              &(struct entry){ENTRY_DISTRIBUTION, .totals.numbers = {values, random_next(&seed) % 41}});
        }
        for (size_t measure = 0; measure < MEASURES; measure++) {
            struct lows lows = distribution_lows(&totals.distributions[measure], 100);
            assert_true(!lows.known ||
                        isfinite(1 / lows.percentile_ns + 1 / lows.mean_of_worst_ns + 1 / lows.integral_ns));
            assert_true(isfinite(distribution_percentile_ns(&totals.distributions[measure], 95)));
        }
        totals_free(&totals);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lows_are_exact_up_to_a_hundred_thousand_frames),
        cmocka_unit_test(lows_of_a_longer_run_keep_their_stated_precision),
        cmocka_unit_test(too_few_frames_or_no_time_give_no_lows),
        cmocka_unit_test(every_size_of_duration_has_a_bin),
        cmocka_unit_test(a_stored_and_merged_distribution_is_as_if_it_were_whole),
        cmocka_unit_test(nonsense_in_a_stored_distribution_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
