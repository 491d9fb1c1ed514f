#include <stdio.h>

#include "analysis/frames/totals.h"
#include "base/names.h"
#include "base/units.h"
#include "testing.h"

static void add(struct totals *totals, enum frame_class class, int64_t interval_ms, int32_t missed, struct op op) {
    struct present present = {.time_ns = interval_ms * MILLISECOND, .moving = true, .op_count = 1, .ops = &op};
    totals_add(totals, &(struct frame){.present = present, .class = class, .missed = missed});
}

static void add_one_of_each(struct totals *totals, const char *name) {
    struct op op = {name, 10};
    add(totals, FRAME_UNTIMED, 10, 0, op);
    add(totals, FRAME_ON_TIME, 10, 0, op);
    add(totals, FRAME_EARLY, 1, -1, op);
    for (int32_t missed = 1; missed <= 6; missed++)
        add(totals, FRAME_LATE, 100, missed, op);
    for (int64_t interval_ms = 250; interval_ms <= 2000; interval_ms *= 2)
        add(totals, FRAME_FREEZE, interval_ms, 9, op);
    add(totals, FRAME_HANDOVER, 3000, 9, op);
    add(totals, FRAME_GAP, 9000, 9, op);
}

static void assert_sets(const struct totals *totals, uint64_t sets) {
    assert_int_equal(totals->frames, 15 * sets);
    assert_int_equal(totals->duration_ns, 16371 * MILLISECOND * (int64_t)sets);
    assert_int_equal(totals->moving_frames, 9 * sets);
    assert_int_equal(totals->timed_frames, 8 * sets);
    assert_int_equal(totals->late_frames, 6 * sets);
    assert_int_equal(totals->missed_refreshes, 21 * sets);
    assert_int_equal(totals->early_frames, sets);
    assert_int_equal(totals->freezes, 4 * sets);
    assert_int_equal(totals->freeze_ns, 3750 * MILLISECOND * (int64_t)sets);
    assert_int_equal(totals->handover_freezes, sets);
    assert_int_equal(totals->gaps, sets);
    assert_int_equal(totals->worst_interval_ns, 3 * SECOND);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(totals->late_by[i], (i == 2 ? 3 : 1) * sets);
        assert_int_equal(totals->freeze_by[i], sets);
    }
    assert_int_equal(totals->ops.count, 1);
    assert_int_equal(totals->ops.items[0].frames, 8 * sets);
    assert_int_equal(totals->ops.items[0].late_frames, 6 * sets);
    assert_int_equal(totals->ops.items[0].freezes, 5 * sets);
    assert_int_equal(totals->ops.items[0].bytes, 140 * sets);
}

TEST(each_class_is_counted_and_merged) {
    char same_name[] = "upload";
    struct totals first = {0}, second = {0};
    add_one_of_each(&first, "upload");
    add_one_of_each(&second, same_name);
    assert_sets(&first, 1);
    totals_merge(&first, &second);
    assert_sets(&first, 2);
    totals_free(&first);
    totals_free(&second);
}

TEST(too_many_names_become_other) {
    struct names names = {0};
    struct totals totals = {0};
    for (int i = 0; i < TOTALS_MAX_OPS + 44; i++) {
        char name[16];
        snprintf(name, sizeof name, "op%d", i);
        add(&totals, FRAME_ON_TIME, 10, 0, (struct op){names_add_string(&names, name), UINT64_MAX / 2});
    }
    assert_int_equal(totals.ops.count, TOTALS_MAX_OPS + 1);
    assert_string_equal(ARRAY_LAST(totals.ops).name, "other");
    assert_int_equal(ARRAY_LAST(totals.ops).frames, 44);
    assert_true(ARRAY_LAST(totals.ops).bytes == UINT64_MAX);
    totals_free(&totals);
    names_free(&names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_class_is_counted_and_merged),
        cmocka_unit_test(too_many_names_become_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
