#include "analysis/profile/calls.h"
#include "base/units.h"
#include "testing.h"

static const struct location MAIN = {"main", "game.c", "game", "", .function_line = 1};
static const struct location STEP = {"step", "game.c", "game", "", .function_line = 9};
static const struct location OTHER_STEP = {"step", "game.c", "game", "", .function_line = 30};
static const struct location INFLATE = {"inflate", "", "libz.so", "", .entry = 0x100};
static const struct location MARKER = {JD_COUNTING_FUNCTION, "", "", "", .entry = 0};
static const struct stack IN_MAIN = {NULL, &MAIN, 1, false};
static const char GAME[] = "game", LOADER[] = "loader";

static struct profile profile;
static int64_t from_ns, to_ns;

static void begin(int64_t from, int64_t to, bool has_regions) {
    profile_free(&profile);
    profile = (struct profile){0};
    from_ns = from;
    to_ns = to;
    profile_add(&profile, &(struct entry){ENTRY_SLICE, 3 * SECOND, .slice = {SECOND, .has_regions = has_regions}},
                from_ns, to_ns);
}

static void spend(const struct stack *stack, int64_t ns) {
    struct spent_entry spent = {stack, ns, 1, GAME, GAME, .is_main = true, .in_region = true};
    profile_add(&profile, &(struct entry){ENTRY_SPENT, 3 * SECOND, .spent = spent}, from_ns, to_ns);
}

/* The sums at the end of that second. Only the first for a number has the function. */
static void count(uint32_t number, const struct location *function, const char *thread, int64_t second,
                  uint64_t outside, uint64_t inside) {
    struct calls_entry calls = {number,
                                outside,
                                inside,
                                (second - 1) * SECOND,
                                function ? &(struct stack){NULL, function, 1, false} : NULL,
                                GAME,
                                thread,
                                .is_main = thread == GAME,
                                .any_thread = !thread};
    profile_add_calls(&profile, &(struct entry){ENTRY_CALLS, second * SECOND, .calls = calls}, from_ns, to_ns);
}

/* A row of zeros if there is none. */
static struct profile_function row_of(const struct location *function, struct profile_filter filter) {
    profile_function_array rows = profile_functions(&profile, &filter);
    profile_join_calls(&profile, &filter, &rows);
    struct profile_function found = {0};
    ARRAY_EACH (row, rows)
        if (row->location && !strcmp(row->name, function->function) &&
            row->location->function_line == function->function_line)
            found = *row;
    ARRAY_FREE(rows);
    return found;
}

static const struct profile_filter ALL = {0};

TEST(later_sums_replace_earlier_ones_and_threads_add_up) {
    begin(0, TIME_MAX, false);
    count(0, &STEP, GAME, 2, 5, 0);
    count(1, &STEP, LOADER, 2, 100, 0);
    count(2, &OTHER_STEP, GAME, 2, 1, 0);
    count(0, NULL, NULL, 3, 12, 0);
    count(0, &STEP, GAME, 3, 12, 0); /* as a new segment repeats it */
    count(7, NULL, NULL, 3, 99, 0);  /* its first entry was in a damaged chunk */
    profile_finish(&profile);
    assert_int_equal(row_of(&STEP, ALL).calls, 112);
    assert_int_equal(row_of(&OTHER_STEP, ALL).calls, 1);
    assert_true(row_of(&STEP, ALL).has_namesake);
    assert_int_equal(row_of(&STEP, (struct profile_filter){.thread = profile.threads.items[1]}).calls, 100);
    assert_null(row_of(&STEP, (struct profile_filter){.off_cpu = true}).name);
}

TEST(time_without_calls_is_explained) {
    begin(0, TIME_MAX, true);
    spend(&(const struct stack){&IN_MAIN, &INFLATE, 2, false}, SECOND);
    count(0, &MAIN, GAME, 2, 1, 0);
    count(1, &STEP, GAME, 2, 50, 3);
    count(2, &OTHER_STEP, GAME, 2, 50, 0);
    profile_finish(&profile);
    assert_ptr_equal(row_of(&MAIN, ALL).uncounted_reason, UNCOUNTED_BEFORE_START);
    assert_ptr_equal(row_of(&INFLATE, ALL).uncounted_reason, UNCOUNTED_NOT_INSTRUMENTED);
    assert_false(row_of(&MAIN, ALL).counted || row_of(&INFLATE, ALL).counted);
    assert_int_equal(row_of(&STEP, ALL).calls, 3);
    assert_null(row_of(&OTHER_STEP, ALL).name);
}

TEST(a_range_has_exact_counts_or_none) {
    begin(SECOND, 3 * SECOND + SECOND / 2, false);
    spend(&IN_MAIN, SECOND);
    count(0, &STEP, GAME, 1, 5, 0);
    count(0, NULL, NULL, 3, 12, 0);
    count(1, &MAIN, GAME, 4, 1, 0);
    count(0, NULL, NULL, 5, 20, 0);
    profile_finish(&profile);
    assert_int_equal(row_of(&STEP, ALL).calls, 7);
    assert_ptr_equal(row_of(&MAIN, ALL).uncounted_reason, UNCOUNTED_PART);
}

TEST(calls_of_unknown_threads_count_only_in_the_whole) {
    begin(0, TIME_MAX, false);
    spend(&IN_MAIN, SECOND);
    count(0, &MAIN, GAME, 2, 1, 0);
    count(1, &MAIN, NULL, 2, UINT64_MAX, 0);
    profile_finish(&profile);
    assert_int_equal(row_of(&MAIN, ALL).calls, INT64_MAX);
    assert_ptr_equal(row_of(&MAIN, (struct profile_filter){.thread = profile.threads.items[0]}).uncounted_reason,
                     UNCOUNTED_THREAD);
}

TEST(counting_is_in_no_total) {
    begin(0, TIME_MAX, false);
    spend(&IN_MAIN, 2 * SECOND);
    spend(&(const struct stack){&IN_MAIN, &MARKER, 2, false}, SECOND);
    profile_finish(&profile);
    assert_int_equal(row_of(&MAIN, ALL).total.ns, 2 * SECOND);
    assert_int_equal(row_of(&MARKER, ALL).self.ns, SECOND);
    assert_null(row_of(&MARKER, ALL).uncounted_reason);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_sums_replace_earlier_ones_and_threads_add_up),
        cmocka_unit_test(time_without_calls_is_explained),
        cmocka_unit_test(a_range_has_exact_counts_or_none),
        cmocka_unit_test(calls_of_unknown_threads_count_only_in_the_whole),
        cmocka_unit_test(counting_is_in_no_total),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
