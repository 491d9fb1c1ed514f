/* Findings, on simulated presents and a simulated running profile. Each story runs on several seeds, as the summary
 * after a run does it: with no history kept. */
#include <math.h>

#include "base/units.h"
#include "story.h"
#include "testing.h"

#define RUN(name)                                    \
    static void name##_run(struct run *run);         \
    TEST(name) {                                     \
        for (uint64_t seed = 0; seed < 10; seed++) { \
            struct run run = begin_run(seed);        \
            name##_run(&run);                        \
            analysis_free(run.story.analysis);       \
        }                                            \
    }                                                \
    static void name##_run(struct run *run)

static const double REFRESH_MS = 1000 / 60.0, SAMPLE_MS = 4, SLICE_MS = 250;

struct run {
    struct story story;
    uint64_t seed, random;
    double now_ms, sample_due_ms, slice_start_ms;
    struct spent_entry rows[256]; /* of the current slice */
    size_t row_count;
    uint64_t slice_frames;
    bool seems_idle;
};

static const char *name(struct run *run, const char *text) {
    return catalog_string(analysis_catalog(run->story.analysis), text);
}

static void add(struct run *run, struct entry entry) {
    entry.time_ns = story_ns(run->now_ms);
    analysis_add(run->story.analysis, &entry);
}

static struct run begin_run(uint64_t seed) {
    struct run run = {
        {.analysis = analysis_new(&(struct analysis_options){.summary_only = true})}, seed, .random = seed};
    const char *game = name(&run, "game");
    add(&run, (struct entry){ENTRY_PROCESS, .process = {1, 100, game}});
    add(&run, (struct entry){ENTRY_THREAD, .thread = {1, GAME, 100, .name = game}});
    add(&run, (struct entry){ENTRY_STREAM, .stream = {1, 1, JD_SOURCE_GLX, .name = game}});
    return run;
}

static double between(struct run *run, double low, double high) {
    return low + (high - low) * (double)(random_next(&run->random) >> 11) * 0x1p-53;
}

static void add_row(struct run *run, const char *thread, double ms, enum jd_wait wait, const char *stack) {
    assert_true(run->row_count < COUNT_OF(run->rows));
    run->rows[run->row_count++] = (struct spent_entry){story_stack(&run->story, stack),
                                                       (int64_t)(ms * MILLISECOND),
                                                       wait ? 1 : (uint64_t)ceil(ms / SAMPLE_MS),
                                                       name(run, "game"),
                                                       name(run, thread),
                                                       .is_main = !strcmp(thread, "game"),
                                                       .during = DURING_ON_TIME,
                                                       .activity = wait ? ACTIVITY_BLOCKED : ACTIVITY_CPU,
                                                       .wait = (uint8_t)wait};
}

static void work(struct run *run, double ms, const char *stack) {
    run->now_ms += ms;
    for (run->sample_due_ms -= ms; run->sample_due_ms < 0; run->sample_due_ms += between(run, 0.5, 1.5) * SAMPLE_MS)
        add_row(run, "game", SAMPLE_MS, JD_WAIT_NONE, stack);
}

static void block(struct run *run, double ms, enum jd_wait wait, const char *stack) {
    run->now_ms += ms;
    add_row(run, "game", ms, wait, stack);
}

static void present(struct run *run) {
    struct present present = {story_ns(run->now_ms), .hold = 1, .thread = GAME, .moving = true,
                              .seems_idle = run->seems_idle};
    add(run, (struct entry){ENTRY_PRESENT, .present = {1, .present = present}});
    run->slice_frames++;
    if (run->now_ms - run->slice_start_ms < SLICE_MS && run->row_count < COUNT_OF(run->rows) / 2)
        return;
    add(run, (struct entry){ENTRY_SLICE,
                            .slice = {story_ns(run->slice_start_ms), .frames = {.on_time = run->slice_frames}}});
    for (size_t i = 0; i < run->row_count; i++)
        add(run, (struct entry){ENTRY_SPENT, .spent = run->rows[i]});
    run->row_count = run->slice_frames = 0;
    run->slice_start_ms = run->now_ms;
}

static double until_multiple_ms(const struct run *run, double period_ms) {
    return (floor(run->now_ms / period_ms) + 1) * period_ms - run->now_ms;
}

static void swap(struct run *run) {
    block(run, until_multiple_ms(run, REFRESH_MS) + between(run, 0, 0.3), JD_WAIT_PRESENT, "swap<main");
    present(run);
}

static void frames_with_vsync(struct run *run, int count, double physics_ms) {
    while (count--) {
        work(run, 8, "think<step<main");
        work(run, physics_ms + between(run, 0, 0.5), "physics<step<main");
        work(run, 2, "render<main");
        swap(run);
    }
}

static void expect_none(struct run *run) {
    const struct report *report = analysis_finish(run->story.analysis);
    if (report->findings.count)
        fail_msg("seed %ju: a finding of kind %d", run->seed, report->findings.items[0].kind);
}

static const struct finding *expect_one(struct run *run, enum finding_kind kind) {
    const struct report *report = analysis_finish(run->story.analysis);
    if (report->findings.count != 1 || report->findings.items[0].kind != kind)
        fail_msg("seed %ju: %zu findings, and not one of kind %d", run->seed, report->findings.count, kind);
    return report->findings.items;
}

#define assert_near(value, wanted, tolerance) \
    (fabs((value) - (wanted)) <= (tolerance) ? (void)0 : fail_msg("%s is %g, not %g", #value, value, (double)(wanted)))

static void assert_cost(const struct frame_cost *cost, const char *function, double ms) {
    assert_non_null(cost->stack);
    assert_string_equal(cost->stack->location->function, function);
    assert_near(to_ms(cost->ns), ms, 0.15 * ms);
}

RUN(vsync_with_lone_hitches_is_healthy) {
    for (int i = 0; i < 30; i++) {
        frames_with_vsync(run, 10 + i * i * 7 % 31, 3);
        frames_with_vsync(run, 1, 90);
    }
    expect_none(run);
}

RUN(film_cadence_is_healthy) {
    frames_with_vsync(run, run->seed % 2 ? 200 : 0, 1);
    for (int i = 0; i < 400; i++) {
        work(run, 5, "decode<main");
        block(run, until_multiple_ms(run, 1000 / 24.0), JD_WAIT_SLEEP, "wait<main");
        block(run, until_multiple_ms(run, REFRESH_MS), JD_WAIT_PRESENT, "swap<main");
        present(run);
    }
    expect_none(run);
}

RUN(caps_are_healthy_whether_they_sleep_or_spin) {
    static const double caps_hz[] = {35, 30, 20, 50, 24};
    for (int i = 0; i < 500; i++) {
        double left_ms = ceil(run->now_ms + until_multiple_ms(run, 1000 / caps_hz[run->seed / 2])) - run->now_ms;
        if (run->seed % 2)
            work(run, left_ms, "limit<main");
        else
            block(run, left_ms, JD_WAIT_SLEEP, "limit<main");
        work(run, between(run, 2, 5), "render<main");
        present(run);
    }
    expect_none(run);
}

RUN(fast_uncapped_game_is_healthy_as_its_rate_wanders) {
    for (int i = 0; i < 3000; i++) {
        work(run, (i < 1500 ? 3 : 10) * between(run, 0.7, 1.3), "render<main");
        present(run);
    }
    expect_none(run);
}

RUN(slower_display_mode_is_healthy) {
    for (int i = 0; i < 1500; i++) {
        work(run, 4, "render<main");
        block(run, until_multiple_ms(run, i < 1000 ? REFRESH_MS / 2 : REFRESH_MS), JD_WAIT_PRESENT, "swap<main");
        present(run);
    }
    expect_none(run);
}

RUN(stream_with_no_slack_is_slow) {
    for (int i = 0; i < 240; i++) {
        work(run, 3, "think<step<main");
        work(run, 14.8 + (run->seed % 2 ? between(run, -2, 2) : 0), "physics<step<main");
        work(run, 3, "render<main");
        present(run);
    }
    const struct slow_finding *slow = &expect_one(run, FINDING_SLOW)->slow;
    assert_true(slow->is_whole_run && !slow->has_fallen);
    assert_near(slow->fps, 48, 1);
    assert_cost(&slow->cost, "physics", 14.8);
}

RUN(work_in_many_functions_is_put_down_to_their_caller) {
    static const char *const stacks[] = {"a<step<main", "b<step<main", "c<step<main", "d<step<main", "e<step<main"};
    for (int i = 0; i < 300; i++) {
        for (size_t part = 0; part < COUNT_OF(stacks); part++)
            work(run, between(run, 3, 7), stacks[part]);
        present(run);
    }
    assert_cost(&expect_one(run, FINDING_SLOW)->slow.cost, "step", 25);
}

/* The wait in the swap grows by more than physics does, and think is the largest function. */
RUN(fall_to_half_rate_names_what_grew) {
    frames_with_vsync(run, run->seed ? 600 : 100000, 4);
    double fall_ms = run->now_ms;
    frames_with_vsync(run, 600, 7.5);
    const struct slow_finding *slow = &expect_one(run, FINDING_SLOW)->slow;
    assert_true(slow->has_fallen);
    assert_near(slow->wanted_fps, 60, 0.5);
    assert_near(slow->fps, 30, run->seed ? 1 : 8);
    assert_true(llabs(slow->start_ns - story_ns(fall_ms)) < (run->seed ? 1 : 8) * SECOND);
    assert_cost(&slow->cost, "physics", 7.5);
    assert_near(to_ms(slow->cost.earlier_ns), 4.25, 0.7);
}

RUN(wait_for_a_busy_thread_names_that_thread) {
    for (int i = 0; i < 300; i++) {
        double ms = between(run, 20, 28);
        add_row(run, "simulation", ms, JD_WAIT_NONE, "pathfind<simulate");
        block(run, ms - 3, JD_WAIT_CONDITION, "await_world<main");
        work(run, 3, "render<main");
        present(run);
    }
    const struct slow_finding *slow = &expect_one(run, FINDING_SLOW)->slow;
    assert_cost(&slow->cost, "await_world", 21);
    assert_cost(&slow->awaited, "pathfind", 24);
}

/* The game waits for a worker that runs for 10 ms of each frame, and is runnable for `starved_ms` more. */
static void frames_awaiting_worker(struct run *run, double starved_ms) {
    for (int i = 0; i < 300; i++) {
        double ms = between(run, 24, 33);
        add_row(run, "worker", 10, JD_WAIT_NONE, "rasterize<work");
        add_row(run, "worker", starved_ms, JD_WAIT_NONE, "rasterize<work");
        run->rows[run->row_count - 1].activity = ACTIVITY_RUNNABLE;
        add_row(run, "worker", ms + 2 - 10 - starved_ms, JD_WAIT_CONDITION, "await_job<work");
        block(run, ms, JD_WAIT_CONDITION, "await_picture<main");
        work(run, 2, "render<main");
        present(run);
    }
}

RUN(wait_for_a_thread_that_is_short_of_cpu_is_no_slack) {
    frames_awaiting_worker(run, 16);
    const struct slow_finding *slow = &expect_one(run, FINDING_SLOW)->slow;
    assert_near(slow->fps, 33, 1);
    assert_cost(&slow->cost, "await_picture", 28.5);
    assert_int_equal(slow->awaited.activity, ACTIVITY_RUNNABLE);
    assert_cost(&slow->awaited, "rasterize", 16);
}

RUN(wait_for_a_thread_that_rests_is_slack) {
    frames_awaiting_worker(run, 6);
    expect_none(run);
}

RUN(alternating_frames_are_uneven) {
    for (int i = 0; i < 600; i++) {
        block(run, (i % 2 ? 11 : 22) + between(run, -0.3, 0.3), JD_WAIT_SLEEP, "limit<main");
        present(run);
    }
    const struct uneven_finding *uneven = &expect_one(run, FINDING_UNEVEN)->uneven;
    assert_near(to_ms(uneven->short_ns), 11, 0.2);
    assert_near(to_ms(uneven->long_ns), 22, 0.2);
}

RUN(alternation_in_a_whole_ratio_is_no_fast_display) {
    static const double intervals_ms[] = {3.2, 16, 3.2, 16, 3.2, 16, 9.6, 9.6};
    for (int i = 0; i < 600; i++) {
        block(run, intervals_ms[i % 8] + between(run, -0.05, 0.05), JD_WAIT_SLEEP, "limit<main");
        present(run);
    }
    /* Of the seven jumps in each round, six have 16 ms as their longer side, and one has 9.6. */
    const struct uneven_finding *uneven = &expect_one(run, FINDING_UNEVEN)->uneven;
    assert_near(to_ms(uneven->long_ns), (6 * 16 + 9.6) / 7, 0.2);
}

RUN(idle_intervals_suggest_on_demand_and_nothing_else) {
    for (int i = 0; i < 400; i++) {
        int ticks = (int)between(run, 1, 4);
        run->seems_idle = ticks > 1;
        block(run, ticks * REFRESH_MS, JD_WAIT_SLEEP, "tick<main");
        present(run);
    }
    const struct on_demand_finding *found = &expect_one(run, FINDING_ON_DEMAND)->on_demand;
    assert_near((double)found->idle_intervals / (double)found->intervals, 2 / 3.0, 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vsync_with_lone_hitches_is_healthy),
        cmocka_unit_test(film_cadence_is_healthy),
        cmocka_unit_test(caps_are_healthy_whether_they_sleep_or_spin),
        cmocka_unit_test(fast_uncapped_game_is_healthy_as_its_rate_wanders),
        cmocka_unit_test(slower_display_mode_is_healthy),
        cmocka_unit_test(stream_with_no_slack_is_slow),
        cmocka_unit_test(work_in_many_functions_is_put_down_to_their_caller),
        cmocka_unit_test(fall_to_half_rate_names_what_grew),
        cmocka_unit_test(wait_for_a_busy_thread_names_that_thread),
        cmocka_unit_test(wait_for_a_thread_that_is_short_of_cpu_is_no_slack),
        cmocka_unit_test(wait_for_a_thread_that_rests_is_slack),
        cmocka_unit_test(alternating_frames_are_uneven),
        cmocka_unit_test(alternation_in_a_whole_ratio_is_no_fast_display),
        cmocka_unit_test(idle_intervals_suggest_on_demand_and_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
