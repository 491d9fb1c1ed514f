/* The reasons for xruns, and the findings about sound, on simulated dropouts with exact times. */
#include "analysis/cause/late_call.h"
#include "analysis/sound.h"
#include "base/units.h"
#include "testing.h"

struct rig {
    struct sound_history history;
    struct sound_report report;
    finding_array findings;
};

static const struct cycle SLOW_CYCLE = {10 * MILLISECOND, 0, 30 * MILLISECOND, -20 * MILLISECOND, 0};
static const struct cycle LATE_START = {10 * MILLISECOND, 29 * MILLISECOND, MILLISECOND, -20 * MILLISECOND, 0};

static void add_state(struct rig *rig, int64_t ms, uint32_t quantum, enum jd_scheduling scheduling) {
    sound_add_entry(&rig->history, &rig->report,
                    &(struct entry){ENTRY_SOUND, ms * MILLISECOND, .sound = {1, quantum, 48000, scheduling}}, true);
}

static void add_xrun(struct rig *rig, int64_t ms) {
    sound_add_entry(&rig->history, &rig->report, &(struct entry){ENTRY_XRUN, ms * MILLISECOND, .sound.stream = 1},
                    true);
}

static void add_dropout(struct rig *rig, int64_t ms, const struct cycle *cycle, const struct cause *cause) {
    sound_add_late_cycle(&rig->history, ms * MILLISECOND, (ms + 30) * MILLISECOND, cycle, cause);
}

static void finish(struct rig *rig, enum jd_source source, bool has_dropouts) {
    sound_settle(&rig->history, &rig->report, source, TIME_MAX + SECOND);
    sound_find(&rig->findings, &rig->history, &rig->report, 1, source, has_dropouts);
    sound_history_free(&rig->history);
}

static void an_xrun_has_the_reason_of_its_dropout(void **unused) {
    (void)unused;
    const struct {
        const struct cycle *cycle;
        struct cause cause;
        enum xrun_reason reason;
    } cases[] = {
        {&SLOW_CYCLE, {.kind = KIND_CPU}, XRUN_SLOW},
        {&SLOW_CYCLE, {.kind = KIND_UNKNOWN}, XRUN_SLOW},
        {&SLOW_CYCLE, {KIND_PREEMPTED, .extra_work_ns = 12 * MILLISECOND}, XRUN_SLOW},
        {&SLOW_CYCLE, {.kind = KIND_PREEMPTED}, XRUN_PREEMPTED},
        {&SLOW_CYCLE, {KIND_CPU, .via_count = 1, .via[0].wait = JD_WAIT_MUTEX}, XRUN_LOCK},
        {&LATE_START, {KIND_CPU, .via_count = 1, .via[0].wait = JD_WAIT_MUTEX}, XRUN_LOCK},
        {&SLOW_CYCLE, {KIND_CPU, .via_count = 1, .via[0].wait = JD_WAIT_CONDITION}, XRUN_BLOCKED},
        {&SLOW_CYCLE, {KIND_IO, .wait = JD_WAIT_READ}, XRUN_BLOCKED},
        {&LATE_START, {KIND_IO, .wait = JD_WAIT_POLL}, XRUN_BLOCKED},
        {&LATE_START, {KIND_IO, .wait = JD_WAIT_POLL, .via_count = 1}, XRUN_WOKE_LATE},
        {&LATE_START, {.kind = KIND_PREEMPTED}, XRUN_WOKE_LATE},
        {&LATE_START, {KIND_OVERSLEEP, .woke_late = true}, XRUN_WOKE_LATE},
        {&LATE_START, {KIND_OVERSLEEP, .called_late = true}, XRUN_ELSEWHERE},
        {&LATE_START, {.kind = KIND_STOPPED}, XRUN_STOPPED},
        {&LATE_START, {.kind = KIND_UNKNOWN}, XRUN_UNKNOWN},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct rig rig = {0};
        add_xrun(&rig, 1010);
        add_dropout(&rig, 1000, cases[index].cycle, &cases[index].cause);
        finish(&rig, JD_SOURCE_JACK, true);
        assert_int_equal(rig.report.xruns_by[cases[index].reason], 1);
    }
}

static void only_a_poll_in_a_sound_library_waits_for_room(void **unused) {
    (void)unused;
    const struct location in_pulse = {.module = "/lib/libpulse.so.0"}, in_game = {.module = "/bin/game"};
    const struct stack own = {.location = &in_game}, pulse = {.location = &in_pulse, .caller = &own};
    assert_true(is_wait_for_room(&(struct cause){KIND_IO, .wait = JD_WAIT_POLL, .stack = &pulse}));
    assert_false(is_wait_for_room(&(struct cause){KIND_IO, .wait = JD_WAIT_POLL, .stack = &own}));
    assert_false(is_wait_for_room(&(struct cause){KIND_SLEEP, .wait = JD_WAIT_SLEEP, .stack = &own}));
}

static void a_thread_still_blocked_near_its_start_was_called_late(void **unused) {
    (void)unused;
    for (int64_t blocked_ms = 20; blocked_ms <= 38; blocked_ms += 18) {
        struct timelines timelines = {0};
        struct event blocked = {.type = EVENT_OFF_CPU, .process = 1, .thread = 1, .end_ns = blocked_ms * MILLISECOND};
        timelines_add(&timelines, &(struct entry){ENTRY_EVENT, .event = blocked});
        struct walked_frame frame = {.evidence = {&timelines, thread_key(1, 1), .wake_ns = 40 * MILLISECOND}};
        struct cause cause = {KIND_OVERSLEEP, .woke_late = true};
        blame_late_request(&cause, &frame);
        assert_int_equal(cause.called_late, blocked_ms == 38);
        assert_int_equal(cause.woke_late, blocked_ms == 20);
        timelines_free(&timelines);
    }
}

static void so_was_one_that_the_server_woke_in_the_second_half_of_its_delay(void **unused) {
    (void)unused;
    const struct {
        int64_t blocked_ms;
        uint32_t waker_pid;
        bool called_late;
    } cases[] = {{36, 7, true}, {4, 7, false}, {36, 0, false}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct timelines timelines = {0};
        struct event blocked = {0, cases[index].blocked_ms * MILLISECOND, 1, 1, .type = EVENT_OFF_CPU};
        blocked.waker_pid = cases[index].waker_pid;
        timelines_add(&timelines, &(struct entry){ENTRY_EVENT, .event = blocked});
        struct walked_frame frame = {.evidence = {&timelines, thread_key(1, 1), .wake_ns = 40 * MILLISECOND}};
        struct cause cause = {KIND_OVERSLEEP, .woke_late = true};
        blame_late_call(&cause, &frame);
        assert_int_equal(cause.called_late, cases[index].called_late);
        assert_int_equal(cause.woke_late, !cases[index].called_late);
        timelines_free(&timelines);
    }
}

static void a_late_waker_that_waited_for_a_cpu_names_who_had_it(void **unused) {
    (void)unused;
    struct timelines timelines = {0};
    struct event runnable = {MILLISECOND,  40 * MILLISECOND, 1, 1, .type = EVENT_OFF_CPU, .flags = THREAD_RUNNABLE,
                             .text = "cc1"};
    timelines_add(&timelines, &(struct entry){ENTRY_EVENT, .event = runnable});
    struct walked_frame frame = {.evidence = {&timelines, thread_key(1, 1), .wake_ns = 40 * MILLISECOND}};
    struct cause cause = {KIND_OVERSLEEP, .woke_late = true};
    blame_late_call(&cause, &frame);
    assert_int_equal(cause.kind, KIND_PREEMPTED);
    assert_string_equal(cause.text, "cc1");
    timelines_free(&timelines);
}

static void only_a_wait_before_the_callback_is_for_the_server(void **unused) {
    (void)unused;
    for (int64_t work_ms = 1; work_ms <= 12; work_ms += 11) {
        struct frame_evidence evidence = {.end_ns = (25 + work_ms) * MILLISECOND, .wake_ns = 25 * MILLISECOND};
        struct cause cause = {KIND_IO, .excess_ns = 11 * MILLISECOND, .wait = JD_WAIT_POLL};
        rename_wait_for_server(&cause, &evidence);
        assert_int_equal(cause.called_late, work_ms == 1);
        assert_int_equal(cause.kind, work_ms == 1 ? KIND_OVERSLEEP : KIND_IO);
    }
}

static void an_xrun_with_no_dropout_lies_elsewhere(void **unused) {
    (void)unused;
    struct rig rig = {0};
    add_state(&rig, 100, 512, JD_SCHEDULING_REAL_TIME);
    const int64_t xruns_ms[] = {110, 990, 1010, 1070, 1090};
    for (size_t index = 0; index < COUNT_OF(xruns_ms); index++)
        add_xrun(&rig, xruns_ms[index]);
    add_dropout(&rig, 1000, &SLOW_CYCLE, &(struct cause){.kind = KIND_CPU});
    finish(&rig, JD_SOURCE_JACK, true);
    assert_int_equal(rig.report.xruns, 5);
    assert_int_equal(rig.report.xruns_by[XRUN_UNKNOWN], 1);
    assert_int_equal(rig.report.xruns_by[XRUN_SLOW], 2);
    assert_int_equal(rig.report.xruns_by[XRUN_ELSEWHERE], 2);
    assert_int_equal(rig.report.dropouts_with_xruns, 1);
    assert_int_equal(rig.findings.count, 0);
}

static void a_long_run_forgets_what_it_has_counted(void **unused) {
    (void)unused;
    struct rig rig = {0};
    for (int64_t ms = 1000; ms <= 1000000; ms += 1000) {
        add_xrun(&rig, ms + 10);
        add_dropout(&rig, ms, &SLOW_CYCLE, &(struct cause){.kind = KIND_CPU});
        sound_settle(&rig.history, &rig.report, JD_SOURCE_JACK, (ms + 30) * MILLISECOND);
        assert_true(rig.history.dropouts.count < 64 && rig.history.xruns_ns.count < 64);
    }
    finish(&rig, JD_SOURCE_JACK, true);
    assert_int_equal(rig.report.xruns_by[XRUN_SLOW], 1000);
    assert_int_equal(rig.report.dropouts_with_xruns, 1000);
}

static void a_changed_quantum_is_found(void **unused) {
    (void)unused;
    struct rig rig = {0};
    const uint32_t quanta[] = {1024, 1024, 256, 64, 1024};
    for (size_t index = 0; index < COUNT_OF(quanta); index++)
        add_state(&rig, 1000 * (int64_t)index, quanta[index], JD_SCHEDULING_REAL_TIME);
    finish(&rig, JD_SOURCE_PIPEWIRE, false);
    assert_int_equal(rig.findings.count, 1);
    const struct quantum_finding *found = &rig.findings.items[0].quantum;
    assert_true(found->changes == 3 && found->first_ns == 2 * SECOND);
    assert_true(found->from.samples == 1024 && found->to.samples == 256 && found->least.samples == 64);
    ARRAY_FREE(rig.findings);
}

static void a_missing_priority_is_found_where_it_matters(void **unused) {
    (void)unused;
    const enum jd_scheduling none = JD_SCHEDULING_ORDINARY, real = JD_SCHEDULING_REAL_TIME;
    const struct {
        enum jd_source source;
        enum jd_scheduling first, then;
        int change_ms;
        bool has_dropouts, is_found;
    } cases[] = {
        {JD_SOURCE_JACK, none, none, 5000, false, true}, {JD_SOURCE_PULSE, none, none, 5000, false, false},
        {JD_SOURCE_PULSE, none, none, 5000, true, true}, {JD_SOURCE_PIPEWIRE, none, real, 300, true, false},
        {JD_SOURCE_JACK, none, real, 5000, false, true}, {JD_SOURCE_PULSE, real, none, 5000, false, true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct rig rig = {0};
        add_state(&rig, 1, 512, cases[index].first);
        add_state(&rig, cases[index].change_ms, 512, cases[index].then);
        finish(&rig, cases[index].source, cases[index].has_dropouts);
        assert_int_equal(rig.findings.count, cases[index].is_found);
        ARRAY_FREE(rig.findings);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_xrun_has_the_reason_of_its_dropout),
        cmocka_unit_test(only_a_poll_in_a_sound_library_waits_for_room),
        cmocka_unit_test(a_thread_still_blocked_near_its_start_was_called_late),
        cmocka_unit_test(so_was_one_that_the_server_woke_in_the_second_half_of_its_delay),
        cmocka_unit_test(a_late_waker_that_waited_for_a_cpu_names_who_had_it),
        cmocka_unit_test(only_a_wait_before_the_callback_is_for_the_server),
        cmocka_unit_test(an_xrun_with_no_dropout_lies_elsewhere),
        cmocka_unit_test(a_long_run_forgets_what_it_has_counted),
        cmocka_unit_test(a_changed_quantum_is_found),
        cmocka_unit_test(a_missing_priority_is_found_where_it_matters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
