/* Which intervals count, what class each gets, and when its verdict comes. */
#include <math.h>

#include "base/units.h"
#include "show.h"
#include "testing.h"

static const double MS = MILLISECOND;
static const struct op HANDOVER[] = {{"upload", 64}, {"handover", 0}};

static void tag_handover(struct present *present) {
    present->ops = HANDOVER;
    present->op_count = COUNT_OF(HANDOVER);
}

/* One letter a frame, from frame `first` to the last. */
static void assert_classes(struct show *show, size_t first, const char *expected) {
    static const char letters[] = {
        [FRAME_STATIC] = 's', [FRAME_LOST] = 'x',   [FRAME_UNTIMED] = '?',  [FRAME_ON_TIME] = '.', [FRAME_EARLY] = 'e',
        [FRAME_LATE] = 'L',   [FRAME_FREEZE] = 'F', [FRAME_HANDOVER] = 'H', [FRAME_GAP] = 'G'};
    show_judge(show, 0);
    char found[64] = "";
    for (size_t i = first; i < show->frames.count && i - first < sizeof found - 1; i++)
        found[i - first] = letters[show->frames.items[i].class];
    assert_string_equal(found, expected);
}

TEST(classes_meet_at_their_limits) {
    struct show show = {.given_hz = 100};
    static const double intervals_ms[] = {4.9, 5, 14.9, 15, 249.9, 250, 4999.9, 5000};
    for (size_t i = 0; i < COUNT_OF(intervals_ms); i++)
        show_after(&show, intervals_ms[i] * MS);
    tag_handover(show_after(&show, 100 * MS));
    tag_handover(show_after(&show, 250 * MS));
    tag_handover(show_after(&show, 5000 * MS));
    assert_classes(&show, 0, "e..LLFFGLHG");
    assert_int_equal(show.frames.items[5].missed, 24);
    assert_int_equal(show.frames.items[5].expected_ns, 10 * MILLISECOND);
    assert_true(show.rate.given);
    show_free(&show);
}

TEST(long_hold_is_no_freeze) {
    struct show show = {0};
    show_smooth(&show, 100, 2);
    show_after(&show, 400 * MS)->hold = 40;
    show_after(&show, 6000 * MS)->hold = 600;
    show_after(&show, 420 * MS)->hold = 40;
    assert_classes(&show, 200, "..F");
    show_free(&show);
}

TEST(lone_static_present_moves_with_the_hold_before_it) {
    struct show show = {.given_hz = 100, .hold = 2};
    show_after(&show, 20 * MS);
    struct present *lone = show_after(&show, 20 * MS);
    lone->moving = false;
    lone->hold = 1;
    tag_handover(lone);
    show_after(&show, 999 * MS);
    show_after(&show, 20 * MS)->moving = false;
    show_after(&show, 1000 * MS);
    show_after(&show, 20 * MS)->moving = false;
    show_after(&show, 20 * MS)->moving = false;
    show_after(&show, 20 * MS);
    show_after(&show, 20 * MS);
    show_after(&show, 20 * MS)->moving = false;
    assert_classes(&show, 0, "..Fsssss.s");
    assert_int_equal(show.totals.static_frames, 4);
    assert_int_equal(show.totals.ops.items[0].bytes, 64);
    show_free(&show);
}

TEST(idle_and_lost_intervals_are_not_judged) {
    struct show show = {.given_hz = 100};
    show_after(&show, 9000 * MS)->idle = true;
    show_after(&show, 10 * MS);
    show_after(&show, 400 * MS)->lost = 39;
    show_after(&show, 10 * MS);
    assert_classes(&show, 0, "s.x.");
    assert_int_equal(ARRAY_LAST(show.frames).number, 43);
    assert_int_equal(show.totals.frames, 43);
    show_free(&show);
}

TEST(few_presents_are_untimed) {
    struct show show = {0};
    assert_classes(&show, 0, "");
    show_after(&show, 10 * MS);
    show.presents.count = 1;
    assert_classes(&show, 0, "");
    show_after(&show, 10 * MS);
    assert_classes(&show, 0, "?");
    show_after(&show, 300 * MS);
    show_after(&show, 6000 * MS);
    assert_classes(&show, 0, "?FG");
    assert_int_equal(show.rate.pacing, PACING_UNKNOWN);
    show_free(&show);
}

TEST(thirty_clean_presents_are_enough) {
    struct show show = {0};
    show_after(&show, 300 * MS);
    for (int i = 0; i < 28; i++)
        show_after(&show, i == 3 ? 30 * MS : 10 * MS);
    assert_classes(&show, 0, "F...L........................");
    assert_int_equal(show.frames.items[0].expected_ns, 10 * MILLISECOND);
    show_free(&show);
}

TEST(equal_times_are_untimed_and_do_not_pile_up) {
    struct show show = {0};
    for (int i = 0; i < 30000; i++)
        show_after(&show, 0);
    show_after(&show, 100 * MS);
    show_judge(&show, 0);
    assert_int_equal(show.totals.moving_frames, 30001);
    assert_int_equal(show.totals.timed_frames, 0);
    assert_int_equal(show.delays_ns.items[20000], 0);
    show_free(&show);
}

TEST(times_reach_the_limit) {
    struct show show = {0};
    show_smooth(&show, 2000, 4);
    for (size_t i = 4000; i < show.presents.count; i++)
        show.presents.items[i].time_ns += TIME_MAX - 4 * SECOND;
    show_judge(&show, 0);
    assert_int_equal(show.totals.gaps, 1);
    assert_int_equal(show.totals.timed_frames, 7999);
    assert_int_equal(show.totals.late_frames, 0);
    assert_int_equal(show.totals.duration_ns, TIME_MAX);
    show_free(&show);
}

TEST(settled_verdicts_come_within_a_second_even_in_a_hang) {
    struct show show = {.jitter_ns = 0.1 * MS};
    for (int i = 0; i < 20; i++) {
        show_smooth(&show, 60, show_random(&show, 1.1, 2));
        show_after(&show, 50 * MS);
        if (i % 3 == 2)
            show_after(&show, 5500 * MS);
    }
    show_judge(&show, 10 * MILLISECOND);
    ARRAY_EACH (delay_ns, show.delays_ns)
        assert_in_range(*delay_ns, 0, 1010 * MILLISECOND);
    show_free(&show);
}

static void count_late(void *context, const struct frame *frame) {
    *(int *)context += frame->class == FRAME_LATE;
}

TEST(rate_can_be_given_and_taken_back) {
    int late = 0;
    struct judge *judge = judge_new(count_late, &late);
    assert_int_equal(judge_expected_ns(judge), 0);
    for (int i = 0; i < 600; i++) {
        judge_set_refresh(judge, i >= 200 && i < 400 ? 100 : i % 2 ? NAN : 0);
        judge_add(judge, &(struct present){.time_ns = i * 20 * MILLISECOND, .hold = 1, .moving = true});
        if (i % 200 == 10)
            assert_int_equal(judge_expected_ns(judge), (i == 210 ? 10 : 20) * MILLISECOND);
    }
    judge_finish(judge);
    assert_int_equal(late, 200);
    assert_int_equal(judge_rate(judge)->change_count, 2);
    assert_false(judge_rate(judge)->given);
    judge_free(judge);
}

/* Stretches of every kind of pacing, with every kind of accident. */
static void show_anything(struct show *show) {
    for (int region = 0; region < 12; region++) {
        double period_ns = exp(show_random(show, log(0.002), log(400))) * MS;
        double noise = random_between(&show->seed, 0, 2) ? 0 : show_random(show, 0, 1);
        int64_t odds = random_between(&show->seed, 8, 400);
        show->jitter_ns = random_between(&show->seed, 0, 1) ? 0 : show_random(show, 0, 0.4) * period_ns;
        show->hold = (uint32_t)(random_between(&show->seed, 0, 3) ? 1 : random_between(&show->seed, 2, 30));
        for (int64_t left = random_between(&show->seed, 1, 500); left > 0; left--) {
            int64_t accident = random_between(&show->seed, 0, odds);
            double interval_ns = period_ns * show->hold * (1 + show_random(show, -noise, noise));
            if (accident <= 1)
                interval_ns = accident ? interval_ns * 2 : exp(show_random(show, 0, 9)) * MS;
            struct present *present = show_after(show, interval_ns);
            present->moving = accident != 2 && accident != 3;
            present->idle = accident == 4;
            present->lost = accident == 5 ? 3 : 0;
            if (accident == 6)
                tag_handover(present);
        }
    }
}

static void assert_consistent(const struct show *show) {
    assert_int_equal(show->frames.count, show->presents.count - 1);
    int64_t time_ns = show->presents.items[0].time_ns;
    uint64_t number = 0;
    for (size_t i = 0; i < show->frames.count; i++) {
        const struct frame *frame = &show->frames.items[i];
        number += 1 + frame->present.lost;
        assert_true(frame->number == number && frame->start_ns == time_ns && frame->present.time_ns >= time_ns);
        time_ns = frame->present.time_ns;
        assert_true(frame->class != FRAME_LATE || (frame->missed >= 1 && frame->expected_ns > 0));
        assert_true(frame->class != FRAME_ON_TIME || frame->missed == 0);
        assert_true(frame->class != FRAME_EARLY || (frame->missed <= -1 && frame->pacing == PACING_FIXED));
    }
}

TEST(advancing_brings_verdicts_in_time_and_changes_none) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct show read = {.seed = seed}, live = {.seed = seed};
        show_anything(&read);
        show_anything(&live);
        show_judge(&read, 0);
        show_judge(&live, 37 * MILLISECOND);
        assert_consistent(&read);
        assert_consistent(&live);
        for (size_t i = 0; i < read.frames.count; i++) {
            const struct frame *a = &read.frames.items[i], *b = &live.frames.items[i];
            if (a->class != b->class || a->pacing != b->pacing || a->missed != b->missed ||
                a->period_ns != b->period_ns)
                fail_msg("seed %ju: frame %zu differs", seed, i);
            assert_true(live.delays_ns.items[i] <= 3040 * MILLISECOND);
        }
        assert_true(read.rate.refresh_hz == live.rate.refresh_hz && read.rate.change_count == live.rate.change_count);
        show_free(&read);
        show_free(&live);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_meet_at_their_limits),
        cmocka_unit_test(long_hold_is_no_freeze),
        cmocka_unit_test(lone_static_present_moves_with_the_hold_before_it),
        cmocka_unit_test(idle_and_lost_intervals_are_not_judged),
        cmocka_unit_test(few_presents_are_untimed),
        cmocka_unit_test(thirty_clean_presents_are_enough),
        cmocka_unit_test(equal_times_are_untimed_and_do_not_pile_up),
        cmocka_unit_test(times_reach_the_limit),
        cmocka_unit_test(settled_verdicts_come_within_a_second_even_in_a_hang),
        cmocka_unit_test(rate_can_be_given_and_taken_back),
        cmocka_unit_test(advancing_brings_verdicts_in_time_and_changes_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
