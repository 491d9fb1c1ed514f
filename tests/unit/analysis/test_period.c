/* Is the period found, kept and followed? Each story runs on several seeds; JUDDER_TEST_SEEDS says how many.
 * The noisiest stories fail on up to one seed in a hundred, where chance imitates another pacing. */
#include <math.h>

#include "base/units.h"
#include "show.h"
#include "testing.h"

#define STORY(name)                              \
    static void name##_story(struct show *show); \
    TEST(name) {                                 \
        run_story(name##_story);                 \
    }                                            \
    static void name##_story(struct show *show)

static const double MS = MILLISECOND;
static const double TIC_NS = SECOND / 35.0;
static const double REFRESH_NS = SECOND / 60.0;

static uint64_t current_seed;

static void run_story(void (*story)(struct show *)) {
    const char *seeds = getenv("JUDDER_TEST_SEEDS");
    for (current_seed = 0; current_seed < (seeds ? strtoull(seeds, NULL, 10) : 10); current_seed++) {
        struct show show = {.seed = current_seed, .jitter_ns = 0.05 * MS};
        story(&show);
        show_free(&show);
    }
}

/* Every frame must be timed. A `hz` of 0 stands for free pacing. */
static void expect(struct show *show, double hz, uint64_t late, uint64_t early, uint64_t changes) {
    show_judge(show, 0);
    const struct totals *totals = &show->totals;
    const struct rate *rate = &show->rate;
    if (rate->pacing != (hz > 0 ? PACING_FIXED : PACING_FREE) || fabs(rate->refresh_hz - hz) > 0.002 * hz ||
        totals->late_frames != late || totals->early_frames != early || rate->change_count != changes ||
        totals->timed_frames != totals->moving_frames)
        fail_msg("seed %ju: %.3f Hz (%.3f), %ju late (%ju), %ju early (%ju), %ju changes (%ju), %ju untimed",
                 current_seed, rate->refresh_hz, hz, totals->late_frames, late, totals->early_frames, early,
                 rate->change_count, changes, totals->moving_frames - totals->timed_frames);
}

/* For stories whose noise decides the verdicts: they must be those that the true rate gives. */
static void expect_as_if_given(struct show *show, double hz) {
    show->given_hz = hz;
    show_judge(show, 0);
    uint64_t late = show->totals.late_frames, early = show->totals.early_frames;
    show->given_hz = 0;
    show_judge(show, 0);
    /* A frame within a hair of half a period may fall either way. */
    if (llabs((long long)(show->totals.late_frames - late)) <= 1 + (long long)late / 50)
        late = show->totals.late_frames;
    if (llabs((long long)(show->totals.early_frames - early)) <= 1 + (long long)early / 50)
        early = show->totals.early_frames;
    expect(show, hz, late, early, 0);
}

static bool chance(struct show *show, double share) {
    return show_random(show, 0, 1) < share;
}

static void show_at(struct show *show, double time_ns) {
    show_after(show, time_ns - show->now_ns);
}

STORY(millisecond_limiter_on_a_noisy_machine) {
    static const double first_ms[] = {3, 410, 1, 62, 9, 140, 17};
    for (size_t i = 0; i < COUNT_OF(first_ms); i++)
        show_after(show, first_ms[i] * MS);
    double origin_ns = show->now_ns;
    for (int tic = 1; tic < 1000; tic++) {
        double render_ms = 2 - 2 * log(show_random(show, 1e-3, 1)) + (chance(show, 0.01) ? 30 : 0);
        show_at(show, ceil((origin_ns + tic * TIC_NS) / MS) * MS + render_ms * MS);
        tic += render_ms * MS > TIC_NS;
    }
    expect_as_if_given(show, 35);
}

STORY(millisecond_limiter_at_any_rate) {
    static const double rates_hz[] = {24, 60, 90, 144, 240, 317, 400, 480, 500, 1000};
    double hz = rates_hz[current_seed % COUNT_OF(rates_hz)];
    for (int i = 1; i < 6 * hz; i++)
        show_at(show, ceil(i * 1000 / hz) * MS);
    expect(show, hz, 0, 0, 0);
}

STORY(relative_limiter_whose_phase_shifts) {
    show->jitter_ns = current_seed % 2 ? 3 * MS : 0;
    for (int i = 0; i < 1500; i++)
        show_after(show,
                   chance(show, 0.03) ? show_random(show, 40, 90) * MS : TIC_NS + show_random(show, -0.5, 0.5) * MS);
    expect_as_if_given(show, 35);
}

STORY(limiter_that_catches_up) {
    for (int i = 1; i < 1200; i++) {
        double work_ns = chance(show, 0.04) ? show_random(show, 25, 70) * MS : 3 * MS;
        show_at(show, fmax(i * REFRESH_NS, show->now_ns + work_ns));
    }
    expect_as_if_given(show, 60);
}

STORY(burst_of_late_frames_is_no_new_mode) {
    show_smooth(show, 60, show_random(show, 3, 4));
    show_smooth(show, 30, 1);
    show_smooth(show, 60, show_random(show, 3, 4));
    show_smooth(show, 25, 1.4);
    show_smooth(show, 60, show_random(show, 3, 4));
    show_smooth(show, 20, 1);
    show_after(show, 4.0 * SECOND);
    show_smooth(show, 60, show_random(show, 3, 4));
    show_smooth(show, 30, 1);
    expect(show, 60, 30 + 35 + 20 + 30, 0, 0);
}

STORY(overload_on_no_grid_is_late) {
    show_smooth(show, 35, 6);
    for (int i = 0; i < 80; i++)
        show_after(show, show_random(show, 45, 90) * MS);
    show_smooth(show, 35, 4);
    expect(show, 35, 80, 0, 0);
}

STORY(long_load_on_a_display_is_late) {
    show->hold = 1 + current_seed % 2;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 400; i++)
            show_after(show, (show->hold + (chance(show, 0.25) ? 0 : chance(show, 0.7) ? 1 : 2)) * REFRESH_NS);
        show_smooth(show, 60, 5);
    }
    expect_as_if_given(show, 60);
}

STORY(loaded_start_behind_a_limiter) {
    for (int i = 0; i < 300; i++)
        show_after(show, chance(show, 0.4) ? REFRESH_NS : show_random(show, 18, 50) * MS);
    show_smooth(show, 60, 10);
    expect_as_if_given(show, 60);
}

STORY(start_that_misses_every_refresh_does_not_halve_the_rate) {
    int loaded = (int)show_random(show, 60, 150);
    for (int i = 0; i < loaded; i++)
        show_after(show, (current_seed % 2 && chance(show, 0.25) ? 3 : 2) * REFRESH_NS);
    show_smooth(show, 60, 6);
    expect(show, 60, (uint64_t)loaded, 0, 0);
}

STORY(rare_frames_on_time_prove_a_long_load) {
    for (int i = 0; i < 700; i++)
        show_after(show, (i % 50 == 10 + (int)(current_seed % 30) ? 1 : 2) * REFRESH_NS);
    show_smooth(show, 60, 6);
    expect_as_if_given(show, 60);
}

STORY(calm_scenes_without_vsync_are_no_grid) {
    show->has_no_vsync = true;
    for (int scene = 0; scene < 8; scene++) {
        double level_ms = show_random(show, 21, 27);
        for (int i = 0; i < 900; i++)
            show_after(show, (level_ms + show_random(show, -0.8, 0.8)) * MS);
    }
    expect(show, 0, 0, 0, 0);
}

STORY(cap_without_vsync_is_a_grid) {
    show->has_no_vsync = true;
    show->jitter_ns = current_seed % 2 ? 1 * MS : 0.05 * MS;
    show_smooth(show, 72, 10);
    expect(show, 72, 0, 0, 0);
}

STORY(half_rate_with_hitches_stays_half_rate) {
    for (int i = 0; i < 20; i++) {
        show_smooth(show, 30, show_random(show, 0.5, 1));
        show_after(show, 3.3 * REFRESH_NS);
        show_after(show, 0.7 * REFRESH_NS);
    }
    expect(show, 30, 20, 20, 0);
}

STORY(changes_of_mode_cost_no_verdicts) {
    static const double rates_hz[] = {60, 30, 60, 50, 75, 144, 165, 160, 2000, 240, 10, 60};
    int64_t starts_ns[COUNT_OF(rates_hz)];
    for (size_t i = 0; i < COUNT_OF(rates_hz); i++) {
        starts_ns[i] = (int64_t)show->now_ns;
        show_smooth(show, rates_hz[i], show_random(show, 5, 6));
    }
    expect(show, 60, 0, 0, COUNT_OF(rates_hz) - 1);
    for (size_t i = 1; i < COUNT_OF(rates_hz); i++) {
        const struct rate_change *change = &show->rate.changes[i - 1];
        assert_true(llabs(change->time_ns - starts_ns[i]) <= 2 * SECOND);
        assert_true(fabs(change->from_hz / rates_hz[i - 1] - 1) < 0.01);
        assert_true(fabs(change->to_hz / rates_hz[i] - 1) < 0.002);
    }
}

STORY(slight_change_is_followed_without_a_report) {
    show_smooth(show, 60, 30);
    show_smooth(show, 60.4, 12);
    expect(show, 60.4, 0, 0, 0);
}

STORY(cadence_has_the_rate_of_its_content) {
    static const double rates_hz[] = {24, 23.976, 25, 40, 18};
    double hz = rates_hz[current_seed % COUNT_OF(rates_hz)];
    for (int i = 1; i < 600; i++)
        show_at(show, (ceil(i * 60 / hz) + (i >= 300 ? 5 : 0)) * REFRESH_NS);
    expect(show, hz, 1, 0, 0);
}

/* A 50 Hz timer that shows 30 pictures a second, and a game that misses refreshes at 50 Hz, give the same intervals. */
STORY(pattern_with_single_steps_is_late_unless_its_rate_is_given) {
    for (int i = 0; i <= 600; i++)
        show_after(show, (i % 3 ? 40 : 20) * MS);
    expect(show, 50, 400, 0, 0);
    show->given_hz = 30;
    expect(show, 30, 0, 0, 0);
}

static void show_uncapped(struct show *show, int count) {
    for (int i = 0; i < count; i++)
        show_after(show, show_random(show, 3, 6) * MS);
}

STORY(free_stream_is_judged_by_neighbours) {
    show_uncapped(show, 1000);
    show_after(show, 13 * MS);
    show_uncapped(show, 1000);
    show_after(show, 0.1 * MS);
    for (int i = 0; i < 300; i++)
        show_after(show, show_random(show, 20, 35) * MS);
    expect(show, 0, 1, 0, 0);
    assert_true(show->frames.items[1000].class == FRAME_LATE && show->frames.items[1000].missed >= 1);
}

STORY(calm_region_of_a_free_stream_is_no_grid) {
    double phase = show_random(show, 0, 0.5);
    for (int i = 0; i < 3000; i++)
        show_after(show, (14 + 5 * sin(phase + i / 170.0) + show_random(show, -0.8, 0.8)) * MS);
    expect(show, 0, 0, 0, 0);
}

STORY(rate_beyond_any_display_is_a_grid_only_for_other_loops) {
    for (int i = 0; i < 4000; i++)
        show_after(show, (i % 100 == 50 ? 2.6 : 1.3) * MS);
    expect(show, 1000 / 1.3, 40, 0, 0);
    show->source = JD_SOURCE_SDL;
    expect(show, 0, 0, 0, 0);
}

STORY(vsync_goes_off_and_on) {
    show_smooth(show, 60, 5);
    show_uncapped(show, 2000);
    for (int i = 0; i < 600; i++)
        show_after(show, SECOND / 120.0);
    expect(show, 120, 0, 0, 2);
    assert_true(show->rate.changes[0].to_hz == 0 && show->rate.changes[1].from_hz == 0);
}

STORY(short_spells_of_motion_add_up) {
    for (int spell = 0; spell < 20; spell++) {
        for (int i = 0; i < 5; i++)
            show_after(show, REFRESH_NS * (spell == 19 && i == 2 ? 2 : 1));
        show_after(show, 4.0 * SECOND)->idle = true;
    }
    show_judge(show, 0);
    assert_int_equal(show->totals.timed_frames, 95);
    assert_int_equal(show->totals.late_frames, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(millisecond_limiter_on_a_noisy_machine),
        cmocka_unit_test(millisecond_limiter_at_any_rate),
        cmocka_unit_test(relative_limiter_whose_phase_shifts),
        cmocka_unit_test(limiter_that_catches_up),
        cmocka_unit_test(burst_of_late_frames_is_no_new_mode),
        cmocka_unit_test(overload_on_no_grid_is_late),
        cmocka_unit_test(long_load_on_a_display_is_late),
        cmocka_unit_test(loaded_start_behind_a_limiter),
        cmocka_unit_test(start_that_misses_every_refresh_does_not_halve_the_rate),
        cmocka_unit_test(rare_frames_on_time_prove_a_long_load),
        cmocka_unit_test(calm_scenes_without_vsync_are_no_grid),
        cmocka_unit_test(cap_without_vsync_is_a_grid),
        cmocka_unit_test(half_rate_with_hitches_stays_half_rate),
        cmocka_unit_test(changes_of_mode_cost_no_verdicts),
        cmocka_unit_test(slight_change_is_followed_without_a_report),
        cmocka_unit_test(cadence_has_the_rate_of_its_content),
        cmocka_unit_test(pattern_with_single_steps_is_late_unless_its_rate_is_given),
        cmocka_unit_test(free_stream_is_judged_by_neighbours),
        cmocka_unit_test(calm_region_of_a_free_stream_is_no_grid),
        cmocka_unit_test(rate_beyond_any_display_is_a_grid_only_for_other_loops),
        cmocka_unit_test(vsync_goes_off_and_on),
        cmocka_unit_test(short_spells_of_motion_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
