/* Which series of wake-ups are a grid, and which threads' names a list holds. */
#include "inprocess/agent/timers/grid.h"
#include "testing.h"
#include "wire/thread_names.h"

static const int64_t US = 1000, MS = 1000000, LONGEST_NS = 100000000;

struct thread {
    struct jd_grid grid;
    int64_t due_ns;
    uint64_t seed;
};

static int64_t noise_ns(struct thread *thread, int64_t most_ns) {
    return random_between(&thread->seed, 0, most_ns);
}

static enum jd_grid_verdict wake(struct thread *thread, int64_t step_ns, int64_t asked_ns, bool follows_overrun) {
    thread->due_ns += step_ns;
    return jd_grid_add(&thread->grid, &(struct jd_wake_up){thread->due_ns, asked_ns, follows_overrun}, LONGEST_NS);
}

static enum jd_grid_verdict keep_grid(struct thread *thread, int64_t period_ns, int count) {
    enum jd_grid_verdict verdict = JD_GRID_NONE;
    while (count--)
        verdict = wake(thread, period_ns, period_ns / 2 + noise_ns(thread, 30 * US), false);
    return verdict;
}

TEST(equal_steps_are_a_grid_after_sixteen) {
    struct thread thread = {0};
    assert_int_equal(keep_grid(&thread, MS, 1), JD_GRID_NONE);
    assert_int_equal(keep_grid(&thread, MS, 1), JD_GRID_POSSIBLE);
    assert_int_equal(keep_grid(&thread, MS, 15), JD_GRID_LIKELY);
    assert_int_equal(keep_grid(&thread, MS, 1), JD_GRID_STEADY);
    assert_int_equal(thread.grid.period_ns, MS);
    assert_int_equal(keep_grid(&(struct thread){0}, 2 * LONGEST_NS, 100), JD_GRID_NONE);
}

TEST(a_sleep_for_the_remainder_is_a_grid) {
    struct thread thread = {0};
    enum jd_grid_verdict verdict = JD_GRID_NONE;
    for (int64_t count = 0, error_ns = 0; count < 30; count++) {
        int64_t next_error_ns = noise_ns(&thread, US);
        verdict = wake(&thread, MS + next_error_ns - error_ns, MS / 2 + noise_ns(&thread, 30 * US), false);
        error_ns = next_error_ns;
    }
    assert_int_equal(verdict, JD_GRID_STEADY);
    assert_in_range(thread.grid.period_ns, MS - US, MS + US);
}

TEST(naps_are_no_grid_however_even) {
    for (int64_t jitter_ns = US; jitter_ns <= MS; jitter_ns *= 10) {
        struct thread plain = {0}, python = {0};
        for (int count = 0; count < 100000; count++) {
            assert_true(wake(&plain, MS + noise_ns(&plain, jitter_ns), MS, false) < JD_GRID_LIKELY);
            assert_true(wake(&python, MS + noise_ns(&python, jitter_ns), MS - noise_ns(&python, 300), false) <
                        JD_GRID_STEADY);
        }
    }
}

TEST(a_steady_loop_may_skip_shift_and_change_its_period) {
    struct thread thread = {0};
    keep_grid(&thread, MS, 20);
    for (int count = 0; count < 40; count++)
        assert_int_equal(wake(&thread, 2 * MS, MS / 2, true), JD_GRID_STEADY);
    assert_int_equal(wake(&thread, 4300 * US, MS, true), JD_GRID_SHIFTED);
    assert_int_equal(thread.grid.period_ns, MS);
    assert_int_equal(keep_grid(&thread, 2500 * US, 6), JD_GRID_STEADY);
    assert_int_equal(thread.grid.period_ns, 2500 * US);
    for (int count = 0; count < 16; count++)
        wake(&thread, 3 * MS + (int64_t)count * 77 * US, MS, false);
    assert_false(thread.grid.is_steady);
}

TEST(catching_up_with_sleeps_of_no_length_sets_no_period) {
    struct thread thread = {0};
    keep_grid(&thread, 10 * MS, 20);
    wake(&thread, 103 * MS, 0, true);
    for (int count = 0; count < 10; count++)
        wake(&thread, 70 * US, noise_ns(&thread, US), false);
    assert_int_equal(thread.grid.period_ns, 10 * MS);
}

TEST(a_longer_period_is_found_though_each_cycle_overruns_the_old_one) {
    struct thread thread = {0};
    keep_grid(&thread, MS, 20);
    for (int count = 0; count < 4; count++)
        wake(&thread, 10 * MS, 8 * MS, true);
    assert_int_equal(thread.grid.period_ns, 10 * MS);
}

TEST(a_list_holds_names_and_patterns) {
    const char list[JD_NAMES_BYTES] = "servo,axis*,*io*-1,a_name_that_is_too_long";
    const char *held[] = {"servo", "axis", "axis12", "audio-0-1", "a_name_that_is_"};
    const char *others[] = {"", "serv", "servo2", "xaxis", "audio-10", "a_name_that_is", "servo,axis"};
    for (size_t index = 0; index < sizeof held / sizeof *held; index++)
        assert_true(jd_names_hold(list, held[index]));
    for (size_t index = 0; index < sizeof others / sizeof *others; index++)
        assert_false(jd_names_hold(list, others[index]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_steps_are_a_grid_after_sixteen),
        cmocka_unit_test(a_sleep_for_the_remainder_is_a_grid),
        cmocka_unit_test(naps_are_no_grid_however_even),
        cmocka_unit_test(a_steady_loop_may_skip_shift_and_change_its_period),
        cmocka_unit_test(catching_up_with_sleeps_of_no_length_sets_no_period),
        cmocka_unit_test(a_longer_period_is_found_though_each_cycle_overruns_the_old_one),
        cmocka_unit_test(a_list_holds_names_and_patterns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
