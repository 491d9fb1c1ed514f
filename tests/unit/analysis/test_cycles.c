/* Streams of cycles, from simulated entries: a loop of 1 kHz that wakes 50 us late and works for 200. */
#include "analysis/analysis.h"
#include "analysis/compare/compare.h"
#include "analysis/compare/grade.h"
#include "formats/recording/decoder.h"
#include "formats/recording/encoder.h"
#include "testing.h"

enum { PROCESS = 1, THREAD_SERIAL = 1, LOOP = 1, PICTURE = 2, PERIOD_US = 1000 };

struct loop {
    struct analysis *analysis;
    int64_t due_ns, end_ns;
};

static void add(struct loop *loop, struct entry entry) {
    analysis_add(loop->analysis, &entry);
}

static struct entry cycle_entry(uint32_t stream, int64_t due_ns, int64_t wake_ns, int64_t work_ns, uint32_t flags) {
    int64_t period_ns = PERIOD_US * MICROSECOND, end_ns = due_ns + wake_ns + work_ns;
    struct cycle cycle = {period_ns, wake_ns, work_ns, period_ns - wake_ns - work_ns, flags | JD_CYCLE_HAS_DUE_TIME};
    return (struct entry){
        ENTRY_PRESENT, end_ns,
        .present = {stream, 0, {end_ns, .hold = 1, .thread = THREAD_SERIAL, .moving = true, .cycle = cycle}}};
}

static struct loop begin_with(enum jd_source source, struct analysis_options options) {
    struct loop loop = {analysis_new(&options), SECOND, SECOND};
    add(&loop, (struct entry){ENTRY_PROCESS, 1, .process = {PROCESS, 100, "robot"}});
    add(&loop, (struct entry){ENTRY_THREAD, 1, .thread = {PROCESS, THREAD_SERIAL, 100, .name = "servo"}});
    add(&loop, (struct entry){ENTRY_STREAM, 1, .stream = {LOOP, PROCESS, source, .name = "servo"}});
    add(&loop, cycle_entry(LOOP, SECOND, 0, 0, JD_CYCLE_RESUMED));
    return loop;
}

static struct loop begin(void) {
    return begin_with(JD_SOURCE_TIMER, (struct analysis_options){0});
}

/* A cycle that is due before the last one ends begins at once. */
static void run_cycles(struct loop *loop, int count, int64_t wake_us, int64_t work_us) {
    for (; count--; loop->due_ns += PERIOD_US * MICROSECOND) {
        int64_t wake_ns = loop->end_ns > loop->due_ns ? loop->end_ns - loop->due_ns : wake_us * MICROSECOND;
        struct entry entry = cycle_entry(LOOP, loop->due_ns, wake_ns, work_us * MICROSECOND, 0);
        loop->end_ns = entry.time_ns;
        add(loop, entry);
    }
}

static void draw(struct loop *loop, uint32_t process) {
    add(loop, (struct entry){ENTRY_STREAM, 1, .stream = {PICTURE, process, JD_SOURCE_SDL, .name = "robot"}});
    for (int64_t time_ns = SECOND; time_ns < 2 * SECOND; time_ns += SECOND / 50)
        add(loop,
            (struct entry){ENTRY_PRESENT, time_ns, .present = {PICTURE, 0, {time_ns, .hold = 1, .moving = true}}});
}

TEST(cycles_that_catch_up_are_late_and_share_the_cause) {
    struct loop loop = begin();
    run_cycles(&loop, 500, 50, 200);
    run_cycles(&loop, 1, 50, 4700); /* ends at 4.75 ms; the next four end at 4.95, 5.15, 5.35 and 5.55 */
    run_cycles(&loop, 499, 50, 200);
    const struct report *report = analysis_finish(loop.analysis);
    const struct stream_report *stream = report->streams.items[0];
    const struct totals *totals = &stream->totals;
    assert_int_equal(totals->frames, 1000);
    assert_int_equal(totals->late_frames, 5);
    assert_int_equal(totals_overruns(totals), 1);
    assert_int_equal(totals->early_frames, 0);
    assert_int_equal(totals->cycles.distributions[CYCLE_WAKE].max_ns, 50 * MICROSECOND);
    assert_int_equal(totals->cycles.distributions[CYCLE_WORK].max_ns, 4700 * MICROSECOND);
    assert_true(cycle_slack_percentile_ns(&totals->cycles, 0) == -3750e3);
    assert_in_range(cycle_slack_percentile_ns(&totals->cycles, 50), 747e3, 753e3);
    assert_int_equal(stream->groups.count, 1);
    assert_int_equal(stream->groups.items[0].frames, 5);
    assert_int_equal(stream->groups.items[0].play.frames, 5);
    assert_int_equal(stream->groups.items[0].lost_ns, 3750 * MICROSECOND);
    assert_int_equal(stream->hitches.count, 5);
    assert_int_equal(stream->hitches.items[4].group, stream->groups.items[0].id);
    struct trial trial = trial_of_stream(report, stream);
    assert_false(trial_ran_ahead(&trial));
    analysis_free(loop.analysis);
}

TEST(a_late_wake_up_is_a_cause_even_with_no_detail_and_a_rest_is_no_freeze) {
    struct loop loop = begin();
    run_cycles(&loop, 100, 50, 200);
    loop.due_ns += 10 * SECOND;
    run_cycles(&loop, 1, 900, 200);
    run_cycles(&loop, 100, 50, 200);
    const struct stream_report *stream = analysis_finish(loop.analysis)->streams.items[0];
    assert_int_equal(stream->totals.freezes + stream->totals.gaps, 0);
    assert_int_equal(stream->hitches.count, 1);
    assert_true(stream->hitches.items[0].cause->woke_late);
    assert_int_equal(stream->hitches.items[0].cause->excess_ns, 900 * MICROSECOND);
    analysis_free(loop.analysis);
}

TEST(a_timer_loop_comes_after_a_picture_and_goes_if_that_is_its_own_process) {
    for (uint32_t process = PROCESS; process <= PROCESS + 1; process++) {
        struct loop loop = begin();
        run_cycles(&loop, 1000, 50, 200);
        draw(&loop, process);
        const struct report *report = analysis_finish(loop.analysis);
        assert_int_equal(report->streams.count, process == PROCESS ? 1 : 2);
        assert_int_equal(report->streams.items[0]->id, PICTURE);
        assert_int_equal(report_leading_stream(report)->id, PICTURE);
        analysis_free(loop.analysis);
    }
}

TEST(time_lost_is_compared_as_a_share_of_the_run) {
    struct loop loops[RUNS];
    struct compared_run runs[RUNS] = {{.name = "old"}, {.name = "new"}};
    for (enum run run = 0; run < RUNS; run++) {
        loops[run] =
            begin_with(JD_SOURCE_TIMER, (struct analysis_options){.on_frame = compared_run_add, .context = &runs[run]});
        run_cycles(&loops[run], 1500, 50, run == RUN_OLD ? 200 : 230);
        run_cycles(&loops[run], 1, 50, run == RUN_OLD ? 4700 : 200);
        run_cycles(&loops[run], 1499, 50, 200);
        runs[run].report = analysis_finish(loops[run].analysis);
    }
    struct comparison comparison = compare_runs(runs, NULL);
    const struct time_lost *time_lost = &comparison.pairs.items[0].time_lost;
    assert_int_equal(time_lost->lost_ns[RUN_OLD], 3750 * MICROSECOND);
    assert_int_equal(time_lost->lost_ns[RUN_NEW], 0);
    for (enum run run = 0; run < RUNS; run++)
        assert_int_equal(time_lost->duration_ns[run], 2999250 * MICROSECOND);
    assert_true(metric_is_same(&comparison.pairs.items[0].metrics[METRIC_P95])); /* 12% more, but 3% of the period */
    comparison_free(&comparison);
    for (enum run run = 0; run < RUNS; run++) {
        compared_run_free(&runs[run]);
        analysis_free(loops[run].analysis);
    }
}

TEST(a_late_call_by_the_sound_server_has_a_gain_and_is_compared_apart) {
    struct loop loop = begin_with(JD_SOURCE_JACK, (struct analysis_options){0});
    run_cycles(&loop, 100, 50, 200);
    struct event blocked = {loop.end_ns, loop.due_ns + 890 * MICROSECOND, PROCESS, THREAD_SERIAL,
                            .type = EVENT_OFF_CPU};
    blocked.waker_pid = 7;
    add(&loop, (struct entry){ENTRY_EVENT, blocked.end_ns, .event = blocked});
    run_cycles(&loop, 1, 900, 200);
    run_cycles(&loop, 100, 50, 200);
    run_cycles(&loop, 1, 850, 200);
    run_cycles(&loop, 100, 50, 200);
    add(&loop, (struct entry){ENTRY_KEPT, loop.end_ns, .kept_from_ns = 0});
    const struct stream_report *stream = analysis_finish(loop.analysis)->streams.items[0];
    assert_int_equal(stream->groups.count, 2);
    assert_true(stream->groups.items[0].cause.called_late);
    assert_int_equal(stream->groups.items[0].if_fixed.frames_on_time, 1);
    cause_changes changes = compare_causes((const struct stream_report *[]){stream, stream}, 1);
    assert_int_equal(changes.count, 2);
    ARRAY_FREE(changes);
    analysis_free(loop.analysis);
}

static void count_alarm(void *alarms, const struct stream_report *stream, const struct stall *stall) {
    (void)stream;
    *(int *)alarms += !stall->ended;
}

/* 100 cycles, and then one that has lasted for 6 s. */
static struct loop begin_stalled(enum jd_source source, enum jd_wait wait, int *alarms) {
    struct loop loop = begin_with(source, (struct analysis_options){.on_stall = count_alarm, .context = alarms});
    run_cycles(&loop, 100, 50, 200);
    int64_t dump_ns = loop.due_ns + SECOND;
    struct event thread = {
        dump_ns, dump_ns, PROCESS, THREAD_SERIAL, .wait = (uint8_t)wait, .lock_holder = wait != JD_WAIT_READ};
    add(&loop, (struct entry){ENTRY_STALL_THREAD, dump_ns, .event = thread});
    add(&loop, (struct entry){ENTRY_STALL, dump_ns, .stall = {LOOP, THREAD_SERIAL, .start_ns = loop.due_ns}});
    add(&loop, (struct entry){ENTRY_SETTLED, loop.due_ns + 6 * SECOND, .kept_from_ns = 0});
    return loop;
}

TEST(a_cycle_that_never_ends_is_a_hang_unless_a_timer_loop_may_have_been_left) {
    static const struct {
        enum jd_source source;
        enum jd_wait wait;
        bool is_hang;
    } CASES[] = {{JD_SOURCE_CYCLE, JD_WAIT_READ, true},
                 {JD_SOURCE_TIMER, JD_WAIT_MUTEX, true},
                 {JD_SOURCE_TIMER, JD_WAIT_READ, false},
                 {JD_SOURCE_TIMER, JD_WAIT_JOIN, false}};
    for (size_t index = 0; index < COUNT_OF(CASES); index++) {
        int alarms = 0;
        struct loop loop = begin_stalled(CASES[index].source, CASES[index].wait, &alarms);
        const struct report *report = analysis_finish(loop.analysis);
        assert_int_equal(report->stalls.count, 1);
        assert_int_equal(alarms, CASES[index].is_hang);
        assert_int_equal(trial_of_stream(report, report->streams.items[0]).hang_ns,
                         CASES[index].is_hang ? 6 * SECOND : 0);
        analysis_free(loop.analysis);
    }
}

TEST(xruns_during_a_final_hang_are_not_put_down_to_other_clients) {
    int alarms = 0;
    struct loop loop = begin_stalled(JD_SOURCE_JACK, JD_WAIT_MUTEX, &alarms);
    add(&loop, (struct entry){ENTRY_XRUN, loop.due_ns + 2 * SECOND, .sound.stream = LOOP});
    const struct sound_report *sound = &analysis_finish(loop.analysis)->streams.items[0]->sound;
    assert_int_equal(sound->xruns_by[XRUN_LOCK], 1);
    assert_int_equal(sound->dropouts_with_xruns, 0);
    analysis_free(loop.analysis);
}

TEST(a_timer_loops_stall_stays_only_if_its_cycle_was_late) {
    enum { LATE, RESTED, BEGAN_TO_DRAW };
    for (int fate = LATE; fate <= BEGAN_TO_DRAW; fate++) {
        int alarms = 0;
        struct loop loop = begin_stalled(JD_SOURCE_TIMER, JD_WAIT_READ, &alarms);
        if (fate == BEGAN_TO_DRAW)
            draw(&loop, PROCESS);
        else
            add(&loop, cycle_entry(LOOP, loop.due_ns, 0, 7 * SECOND, fate == RESTED ? JD_CYCLE_RESUMED : 0));
        assert_int_equal(analysis_finish(loop.analysis)->stalls.count, fate == LATE);
        assert_int_equal(alarms, fate == LATE);
        analysis_free(loop.analysis);
    }
}

struct expectation {
    const struct entry *entries;
    size_t count;
};

static void expect_next(void *context, const struct entry *entry) {
    struct expectation *expected = context;
    const struct present_entry *wanted = &expected->entries[expected->count++].present;
    const struct cycle *cycle = &entry->present.present.cycle;
    assert_int_equal(entry->time_ns, wanted->present.time_ns);
    assert_int_equal(entry->present.stream, wanted->stream);
    assert_int_equal(entry->present.number, wanted->number);
    assert_int_equal(cycle->wake_ns, wanted->present.cycle.wake_ns);
    assert_int_equal(cycle->work_ns, wanted->present.cycle.work_ns);
    assert_int_equal(cycle->slack_ns, wanted->present.cycle.slack_ns);
    assert_int_equal(cycle->flags, wanted->present.cycle.flags);
}

TEST(packed_cycles_come_back_as_they_were_in_a_few_bytes) {
    enum { COUNT = 3000 };
    static struct entry entries[COUNT];
    static struct encoder encoder;
    uint64_t seed = 1;
    for (int64_t index = 0; index < COUNT; index++) {
        bool is_odd = index % 100 == 99;
        entries[index] = cycle_entry(is_odd ? (uint32_t)random_between(&seed, 2, 70) : 1, SECOND + index * MILLISECOND,
                                     random_between(&seed, 40, 90) * MICROSECOND,
                                     random_between(&seed, 190, is_odd ? 90000 : 220) * MICROSECOND, is_odd);
        entries[index].present.number = is_odd ? (uint64_t)index : 0;
        encoder_add(&encoder, &entries[index]);
    }
    assert_in_range(encoder.chunk.count, 3 * COUNT, 4 * COUNT);
    struct catalog catalog = {0};
    struct expectation expected = {entries, 0};
    struct decoder decoder = {&catalog, expect_next, &expected, .segment = 0};
    assert_true(decoder_add_chunk(&decoder, 0, encoder.chunk.items, encoder.chunk.count));
    assert_int_equal(expected.count, COUNT);
    decoder_free(&decoder);
    encoder_free(&encoder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_that_catch_up_are_late_and_share_the_cause),
        cmocka_unit_test(a_late_wake_up_is_a_cause_even_with_no_detail_and_a_rest_is_no_freeze),
        cmocka_unit_test(a_timer_loop_comes_after_a_picture_and_goes_if_that_is_its_own_process),
        cmocka_unit_test(time_lost_is_compared_as_a_share_of_the_run),
        cmocka_unit_test(a_cycle_that_never_ends_is_a_hang_unless_a_timer_loop_may_have_been_left),
        cmocka_unit_test(a_timer_loops_stall_stays_only_if_its_cycle_was_late),
        cmocka_unit_test(a_late_call_by_the_sound_server_has_a_gain_and_is_compared_apart),
        cmocka_unit_test(xruns_during_a_final_hang_are_not_put_down_to_other_clients),
        cmocka_unit_test(packed_cycles_come_back_as_they_were_in_a_few_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
