/* What the analysis makes of rates, facts, pauses, video timing and ranges, and how the result is graded. */
#include <math.h>

#include "analysis/analysis.h"
#include "analysis/compare/grade.h"
#include "testing.h"

static const struct limits USUAL = {USUAL_MAX_LATE_PCT, ANY_NUMBER_OF_FREEZES, false, .video = {-1, -1}};
static const int64_t START_NS = 1000 * SECOND;

static struct analysis *analysis;
static int64_t now_ns;

static void add(struct entry entry) {
    entry.time_ns = now_ns;
    analysis_add(analysis, &entry);
}

static void begin(struct analysis_options options, double run_hz) {
    analysis = analysis_new(&options);
    now_ns = START_NS;
    add((struct entry){ENTRY_RUN, .run = {"", "", .refresh_hz = run_hz, .long_pause_ns = 20 * MILLISECOND}});
}

static int finish(void **state __attribute__((unused))) {
    if (analysis)
        analysis_free(analysis);
    analysis = NULL;
    return 0;
}

static void present_after(uint32_t stream, int64_t interval_ns, struct present present) {
    present.time_ns = now_ns += interval_ns;
    present.moving = true;
    add((struct entry){ENTRY_PRESENT, .present = {stream, 0, present}});
}

static void play(int count, int64_t interval_ms) {
    while (count--)
        present_after(1, interval_ms * MILLISECOND, (struct present){0});
}

static void pause_for(int64_t ms, uint64_t generation) {
    now_ns += ms * MILLISECOND;
    add((struct entry){ENTRY_PAUSE,
                       .event = {now_ns - ms * MILLISECOND, now_ns, .type = EVENT_PAUSE, .generation = generation}});
}

static struct trial finished_trial(void) {
    const struct report *report = analysis_finish(analysis);
    return trial_of_stream(report, report->streams.items[0]);
}

static uint64_t late_frames_told_100_hz(double option_hz, double run_hz) {
    finish(NULL);
    begin((struct analysis_options){.refresh_hz = option_hz}, run_hz);
    add((struct entry){ENTRY_REFRESH, .refresh = {1, 100}});
    play(101, 20);
    return finished_trial().totals->late_frames;
}

TEST(the_users_rate_wins_over_the_programs) {
    assert_int_equal(late_frames_told_100_hz(0, 0), 100);
    assert_int_equal(late_frames_told_100_hz(50, 0), 0);
    assert_int_equal(late_frames_told_100_hz(0, 50), 0);
}

TEST(a_later_fact_replaces_an_earlier_one) {
    begin((struct analysis_options){0}, 0);
    add((struct entry){ENTRY_FACT, .fact = {"rows", "32"}});
    add((struct entry){ENTRY_FACT, .fact = {"rows", "64"}});
    const struct report *report = analysis_finish(analysis);
    assert_int_equal(report->facts.count, 1);
    assert_string_equal(report_fact(report, "rows"), "64");
}

TEST(pauses_of_dropped_segments_count_once) {
    struct pause_totals kept = {0};
    pause_totals_add(&kept, &(struct event){.end_ns = 90 * MILLISECOND, .generation = 2}, 20 * MILLISECOND);
    begin((struct analysis_options){0}, 0);
    pause_totals_to_entry(&kept, now_ns, analysis_add, analysis);
    pause_for(19, 0);
    pause_for(20, 2);
    pause_for(1, 1000);
    pause_totals_to_entry(&kept, now_ns, analysis_add, analysis);
    const struct pause_totals *pauses = &analysis_finish(analysis)->pauses;
    assert_true(pauses->counts[0] == 1 && pauses->counts[2] == 2 && pauses->counts[PAUSE_GENERATIONS - 1] == 1);
    assert_true(pauses->long_count == 2 && pauses->long_ns == 110 * MILLISECOND);
    assert_true(pauses->max_ns == 90 * MILLISECOND && pauses->times_ns[2] == 110 * MILLISECOND);
}

TEST(video_drops_count_before_between_and_after_presents) {
    begin((struct analysis_options){0}, 25);
    present_after(1, 0, (struct present){.dropped = 1});
    present_after(1, 40 * MILLISECOND, (struct present){.dropped = 2, .due_ns = now_ns + 34 * MILLISECOND});
    present_after(1, 40 * MILLISECOND, (struct present){.due_ns = now_ns + 45 * MILLISECOND});
    for (int segment = 0; segment < 2; segment++)
        add((struct entry){ENTRY_STREAM_END, .stream = {1, .dropped = 4}});
    const struct totals *totals = finished_trial().totals;
    assert_true(totals->dropped_frames == 7 && totals->due_frames == 2 && totals->lateness_ns == 6 * MILLISECOND);
}

static void count_frame(void *count, const struct stream_report *stream __attribute__((unused)),
                        const struct frame *frame __attribute__((unused))) {
    ++*(uint64_t *)count;
}

TEST(a_range_leaves_out_all_that_is_not_wholly_in_it) {
    uint64_t seen = 0;
    begin(
        (struct analysis_options){
            .from_ns = 5500 * MILLISECOND, .to_ns = 16 * SECOND, .on_frame = count_frame, .context = &seen},
        0);
    play(500, 10);
    pause_for(980, 0);
    play(501, 20);
    pause_for(30, 0);
    play(500, 10);
    const struct report *report = analysis_finish(analysis);
    const struct stream_report *stream = report->streams.items[0];
    assert_true(seen == 500 && stream->totals.frames == 500 && !stream->totals.freezes && !stream->hitches.count);
    assert_true(!stream->rate.change_count && fabs(stream->rate.refresh_hz - 50) < 0.1 && !report->pauses.max_ns);
    assert_int_equal(stream->totals.distributions[MEASURE_INTERVAL].max_ns, 20 * MILLISECOND);
}

TEST(a_sampled_log_has_nothing_timed) {
    begin((struct analysis_options){.is_log = true}, 0);
    add((struct entry){ENTRY_STREAM, .stream = {1, .name = "log", .sampled = true}});
    play(200, 10);
    play(1, 40);
    struct trial trial = finished_trial();
    assert_int_equal(grade_trial(&trial, &USUAL), GRADE_NOTHING_TIMED);
    assert_true(trial.totals->moving_frames == 200 && !trial.totals->late_frames);
}

TEST(the_tally_sums_streams_and_divides_by_the_hold) {
    begin((struct analysis_options){.summary_only = true}, 100);
    play(11, 10);
    add((struct entry){ENTRY_STREAM_END, .stream.id = 1});
    for (int index = 0; index < 6; index++)
        present_after(2, 20 * MILLISECOND, (struct present){.hold = 2, .blit_ns = MILLISECOND});
    present_after(2, 100 * MILLISECOND, (struct present){0});
    present_after(2, SECOND, (struct present){0});
    const struct tally *tally = &analysis_so_far(analysis)->tally;
    assert_true(tally->totals.moving_frames == 16 && tally->totals.freezes == 1);
    assert_true(tally->buckets[MEASURE_INTERVAL][40] == 15 && tally->buckets[MEASURE_INTERVAL][255] == 1);
    assert_true(tally->buckets[MEASURE_BLIT][4] == 5 && tally->buckets[MEASURE_WORK][76] == 5);
}

TEST(a_loop_half_again_too_fast_fails_though_no_frame_is_early) {
    begin((struct analysis_options){0}, 60);
    play(300, 11);
    struct trial trial = finished_trial();
    assert_true(!trial.totals->early_frames && trial_ran_ahead(&trial));
    assert_int_equal(grade_trial(&trial, &USUAL), GRADE_UNPACED);
}

TEST(catching_up_after_any_hitch_is_not_running_ahead) {
    static const struct op HANDOVER = {"handover", 0};
    static const struct {
        int hitch_ms, early_frames;
        bool is_handover, ran_ahead;
    } CASES[] = {{20, 4, false, false},  {20, 9, false, true},    {200, 9, false, false},   {600, 29, false, false},
                 {600, 45, false, true}, {2000, 99, true, false}, {8000, 399, false, false}};
    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        begin((struct analysis_options){0}, 50);
        play(1500, 20);
        present_after(1, CASES[index].hitch_ms * MILLISECOND,
                      (struct present){.ops = &HANDOVER, .op_count = CASES[index].is_handover});
        play(CASES[index].early_frames, 1);
        play(CASES[index].hitch_ms > 1000 ? 9000 : 500, 20);
        struct trial trial = finished_trial();
        assert_int_equal(trial.totals->early_frames, CASES[index].early_frames);
        assert_int_equal(trial_ran_ahead(&trial), CASES[index].ran_ahead);
        assert_int_not_equal(grade_trial(&trial, &USUAL), GRADE_PASSED);
        finish(NULL);
    }
}

TEST(a_rate_above_the_displays_limit_is_no_clean_bill) {
    begin((struct analysis_options){0}, 0);
    add((struct entry){ENTRY_FACT, .fact = {"limit_refresh_rate_hz", "120"}});
    play(300, 2);
    struct trial trial = finished_trial();
    assert_int_equal(grade_trial(&trial, &USUAL), GRADE_UNPACED);
}

TEST(a_share_at_the_limit_passes) {
    for (uint64_t tenths = 0; tenths < 200; tenths++) {
        struct totals totals = {.timed_frames = 1000, .steady_frames = 1000, .late_frames = tenths};
        struct limits limits = {(double)tenths / 10, ANY_NUMBER_OF_FREEZES, false, .video = {-1, -1}};
        assert_int_equal(grade_trial(&(struct trial){.totals = &totals}, &limits), GRADE_PASSED);
        totals.late_frames++;
        assert_int_equal(grade_trial(&(struct trial){.totals = &totals}, &limits), GRADE_TOO_LATE);
    }
}

TEST(an_op_stands_out_only_beyond_chance) {
    struct totals totals = {.timed_frames = 10000, .late_frames = 100};
    assert_true(op_stands_out(&totals, &(struct op_totals){.frames = 100, .late_frames = 30}));
    assert_false(op_stands_out(&totals, &(struct op_totals){.frames = 100, .late_frames = 3}));
    assert_false(op_stands_out(&totals, &(struct op_totals){.frames = 1, .late_frames = 1}));
    assert_false(op_stands_out(&totals, &(struct op_totals){.frames = 10000, .late_frames = 100}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_users_rate_wins_over_the_programs, finish),
        cmocka_unit_test_teardown(a_later_fact_replaces_an_earlier_one, finish),
        cmocka_unit_test_teardown(pauses_of_dropped_segments_count_once, finish),
        cmocka_unit_test_teardown(video_drops_count_before_between_and_after_presents, finish),
        cmocka_unit_test_teardown(a_range_leaves_out_all_that_is_not_wholly_in_it, finish),
        cmocka_unit_test_teardown(a_sampled_log_has_nothing_timed, finish),
        cmocka_unit_test_teardown(the_tally_sums_streams_and_divides_by_the_hold, finish),
        cmocka_unit_test_teardown(a_loop_half_again_too_fast_fails_though_no_frame_is_early, finish),
        cmocka_unit_test_teardown(catching_up_after_any_hitch_is_not_running_ahead, finish),
        cmocka_unit_test_teardown(a_rate_above_the_displays_limit_is_no_clean_bill, finish),
        cmocka_unit_test_teardown(a_share_at_the_limit_passes, finish),
        cmocka_unit_test_teardown(an_op_stands_out_only_beyond_chance, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
