#include "testing.h"

#include "base/units.h"
#include "recorder/launch/clock.h"

enum { TICKS_PER_NS = 3 };

static const int64_t START_NS = 1000 * SECOND;
static const int64_t READ_EVERY_NS = 20 * MILLISECOND;

static struct tick_clock clock_under_test;

/* A counter that is off by `jump_ns` from `at_ns` on. */
struct counter {
    int64_t at_ns, jump_ns;
};

static uint64_t ticks_at(struct counter counter, int64_t ns) {
    return (uint64_t)(ns + (ns >= counter.at_ns ? counter.jump_ns : 0)) * TICKS_PER_NS;
}

static void start(void) {
    clock_under_test.kind = JD_CLOCK_CYCLES;
    clock_under_test.ns_per_tick = 1.0001 / TICKS_PER_NS; /* measured over a millisecond, it is no better */
    clock_under_test.count = 0;
    tick_clock_add(&clock_under_test, (struct clock_anchor){(uint64_t)START_NS * TICKS_PER_NS, START_NS});
}

/* Converts each stretch's ticks just after its closing reading, as the collector does. Returns the worst error. */
static int64_t follow(struct counter counter, int64_t length_ns) {
    int64_t worst_ns = 0;
    start();
    for (int64_t now_ns = START_NS + READ_EVERY_NS; now_ns <= START_NS + length_ns; now_ns += READ_EVERY_NS) {
        tick_clock_add(&clock_under_test, (struct clock_anchor){ticks_at(counter, now_ns), now_ns});
        for (int64_t ns = now_ns - READ_EVERY_NS + 1; ns <= now_ns; ns += READ_EVERY_NS / 7) {
            int64_t converted_ns = tick_clock_to_ns(&clock_under_test, ticks_at(counter, ns));
            worst_ns = max_ns(worst_ns, max_ns(converted_ns - ns, ns - converted_ns));
        }
    }
    return worst_ns;
}

TEST(a_steady_counter_is_exact_also_for_ticks_of_long_ago) {
    struct counter steady = {TIME_MAX, 0};
    assert_in_range(follow(steady, 600 * SECOND), 0, 1);
    int64_t early_ns = START_NS + 3 * SECOND;
    assert_in_range(tick_clock_to_ns(&clock_under_test, ticks_at(steady, early_ns)), early_ns - 1, early_ns + 1);
}

TEST(a_large_jump_either_way_leaves_times_as_they_were) {
    const int64_t jumps_ns[] = {86400 * SECOND, SECOND, 50 * MILLISECOND, -50 * MILLISECOND, -SECOND, -START_NS};
    for (size_t index = 0; index < sizeof jumps_ns / sizeof *jumps_ns; index++)
        for (int64_t phase_ns = 0; phase_ns < READ_EVERY_NS; phase_ns += MILLISECOND)
            assert_in_range(follow((struct counter){START_NS + 2 * SECOND + phase_ns, jumps_ns[index]}, 5 * SECOND), 0,
                            5 * MICROSECOND);
}

/* Within one stretch, a tick cannot always tell which side of the jump it is from. */
TEST(a_small_jump_costs_no_more_than_its_own_size) {
    uint64_t seed = 1;
    for (int turn = 0; turn < 2000; turn++) {
        struct counter counter = {START_NS + SECOND / 4 + random_between(&seed, 0, READ_EVERY_NS),
                                  random_between(&seed, -2 * READ_EVERY_NS, 2 * READ_EVERY_NS)};
        assert_in_range(follow(counter, SECOND / 2), 0, max_ns(counter.jump_ns, -counter.jump_ns) + 5 * MICROSECOND);
    }
}

TEST(a_wait_that_began_before_a_jump_keeps_its_length) {
    const int64_t jumps_ns[] = {86400 * SECOND, -START_NS};
    for (size_t index = 0; index < sizeof jumps_ns / sizeof *jumps_ns; index++) {
        struct counter counter = {START_NS + 2 * SECOND + 5 * MILLISECOND, jumps_ns[index]};
        follow(counter, 200 * SECOND);
        int64_t began_ns = START_NS + SECOND;
        assert_in_range(tick_clock_to_ns(&clock_under_test, ticks_at(counter, began_ns)), began_ns - 1, began_ns + 1);
    }
}

TEST(any_ticks_give_a_time_that_has_been) {
    uint64_t seed = 2;
    start();
    int64_t now_ns = START_NS;
    for (int turn = 0; turn < 3 * CLOCK_ANCHORS; turn++) {
        now_ns += random_between(&seed, 0, READ_EVERY_NS);
        tick_clock_add(&clock_under_test, (struct clock_anchor){random_next(&seed) >> turn % 64, now_ns});
        assert_in_range(tick_clock_to_ns(&clock_under_test, random_next(&seed) >> turn % 61), 0, now_ns);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_counter_is_exact_also_for_ticks_of_long_ago),
        cmocka_unit_test(a_large_jump_either_way_leaves_times_as_they_were),
        cmocka_unit_test(a_small_jump_costs_no_more_than_its_own_size),
        cmocka_unit_test(a_wait_that_began_before_a_jump_keeps_its_length),
        cmocka_unit_test(any_ticks_give_a_time_that_has_been),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
