/* Random game engines with one planted cause each, sampled 250 times a second. How often is the wrong function named?
 */
#include <math.h>
#include <stdio.h>

#include "testing.h"

#include "analysis/analysis.h"
#include "analysis/cause/look_back.h"
#include "base/units.h"

enum { ENGINES = 120, MAX_STAGES = 6, WORKERS = 4, MAX_QUEUE = 3, PROCESS = 1, STREAM = 1 };
enum { MAIN = 1, PRODUCER, FIRST_WORKER, THREADS = FIRST_WORKER + WORKERS };
enum { FULL = 0x1000, EMPTY, DONE, TURN };

static const int64_t TICK_NS = 4 * MILLISECOND;

/* Where the stages other than the last run. The last is always the main thread's. */
enum shape { ONE_THREAD, POOL, QUEUE, SHAPES };

/* The planted cause: one stage varies, or a function that other frames lack comes now and then. */
enum fault { VARYING_STAGE, RARE_CALL, FAULTS };

struct engine {
    uint64_t seed;
    enum shape shape;
    enum fault fault;
    double period_ms;
    int frames, menu_frames, stages, guilty_stage, queue_length;
    double stage_ms[MAX_STAGES];
    int callees[MAX_STAGES];
    double fault_ms, fault_chance;

    struct analysis *analysis;
    int64_t now_ns[THREADS], reading_ns[THREADS];
    ARRAY(int64_t) presents;
};

static double uniform(struct engine *engine, double low, double high) {
    return low + (high - low) * (double)random_between(&engine->seed, 0, 1000000) / 1e6;
}

/* ---- What the agent would record ---- */

static const char *name(struct engine *engine, const char *format, int number) {
    char text[32];
    snprintf(text, sizeof text, "%s%.0d", format, number);
    return catalog_string(analysis_catalog(engine->analysis), text);
}

static const struct stack *call(struct engine *engine, const struct stack *caller, const char *function, int number) {
    struct catalog *catalog = analysis_catalog(engine->analysis);
    const char *none = name(engine, "", 0);
    struct location location = {name(engine, function, number), none, none, none, .line = 0};
    return catalog_stack(catalog, caller, catalog_location(catalog, &location), false);
}

static const struct stack *root_of(struct engine *engine, uint32_t thread) {
    return call(engine, NULL, thread == MAIN ? "main" : thread == PRODUCER ? "produce" : "serve", 0);
}

static void add_event(struct engine *engine, uint32_t thread, int64_t start_ns, struct event event) {
    event.start_ns = start_ns;
    event.end_ns = engine->now_ns[thread];
    event.process = PROCESS;
    event.thread = thread;
    analysis_add(engine->analysis, &(struct entry){ENTRY_EVENT, event.end_ns, .event = event});
}

static void read_usage(struct engine *engine, uint32_t thread, bool blocked) {
    int64_t ns = engine->now_ns[thread] - engine->reading_ns[thread];
    if (ns)
        add_event(engine, thread, engine->reading_ns[thread],
                  (struct event){.type = EVENT_USAGE, .cpu_ns = blocked ? 0 : (uint64_t)ns, .blocks = blocked});
    engine->reading_ns[thread] = engine->now_ns[thread];
}

static void work(struct engine *engine, uint32_t thread, const struct stack *stack, double ms) {
    int64_t end_ns = engine->now_ns[thread] + llround(ms * 1e6);
    for (int64_t tick_ns; (tick_ns = (engine->now_ns[thread] / TICK_NS + 1) * TICK_NS) <= end_ns;) {
        engine->now_ns[thread] = tick_ns;
        read_usage(engine, thread, false);
        add_event(engine, thread, tick_ns,
                  (struct event){.type = EVENT_SAMPLE, .cpu_ns = (uint64_t)TICK_NS, .stack = stack});
    }
    engine->now_ns[thread] = end_ns;
}

static void block_until(struct engine *engine, uint32_t thread, int64_t end_ns, struct event wait) {
    int64_t start_ns = engine->now_ns[thread];
    read_usage(engine, thread, false);
    engine->now_ns[thread] = end_ns;
    read_usage(engine, thread, true);
    add_event(engine, thread, start_ns, wait);
    add_event(
        engine, thread, end_ns,
        (struct event){.type = EVENT_SAMPLE, wait.wait, .stack = call(engine, root_of(engine, thread), "wait", 0)});
}

/* Waits for a semaphore that `waker` posts at `post_ns`. A post that nobody waits for is not recorded. */
static void await(struct engine *engine, uint32_t thread, uint32_t waker, uint64_t semaphore, int64_t post_ns) {
    if (post_ns <= engine->now_ns[thread])
        return;
    struct event release = {post_ns, post_ns, PROCESS, waker, EVENT_RELEASE, .sync_object = semaphore};
    analysis_add(engine->analysis, &(struct entry){ENTRY_EVENT, post_ns, .event = release});
    block_until(engine, thread, post_ns + 30 * MICROSECOND,
                (struct event){.type = EVENT_WAIT, JD_WAIT_SEMAPHORE, .sync_object = semaphore});
}

static void present(struct engine *engine) {
    double period_ns = engine->period_ms * 1e6;
    int64_t refresh_ns = llround((floor((double)engine->now_ns[MAIN] / period_ns + 1e-4) + 1) * period_ns);
    block_until(engine, MAIN, refresh_ns, (struct event){.type = EVENT_DRIVER, JD_WAIT_PRESENT});
    struct present shown = {refresh_ns, .hold = 1, .thread = MAIN, .moving = true};
    analysis_add(engine->analysis, &(struct entry){ENTRY_PRESENT, refresh_ns, .present = {STREAM, 0, shown}});
    ARRAY_PUSH(engine->presents, refresh_ns);
}

/* As the recorder does: the first frames, one every two seconds, and each hitch with the frames before it. */
static void keep_detail(struct engine *engine) {
    int64_t period_ns = llround(engine->period_ms * 1e6);
    ARRAY(struct entry) windows = {0};
    for (size_t index = 1; index < engine->presents.count; index++) {
        int64_t start_ns = engine->presents.items[index - 1], end_ns = engine->presents.items[index];
        if (end_ns - start_ns > period_ns * 3 / 2)
            start_ns -= look_back_ns(period_ns);
        else if (index > 32 && index % 120)
            continue;
        while (windows.count && ARRAY_LAST(windows).time_ns >= start_ns)
            start_ns = min_ns(start_ns, windows.items[--windows.count].kept_from_ns);
        ARRAY_PUSH(windows, (struct entry){ENTRY_KEPT, end_ns, .kept_from_ns = start_ns});
    }
    ARRAY_EACH (window, windows)
        analysis_add(engine->analysis, window);
    ARRAY_FREE(windows);
}

/* ---- The engine ---- */

/* A stage takes turns among its callees, the first of which all stages share. All work is a little noisy. */
static void run_stage(struct engine *engine, uint32_t thread, int stage, int frame) {
    const struct stack *stack = call(engine, root_of(engine, thread), "stage", stage + 1);
    double ms = engine->stage_ms[stage] * uniform(engine, 0.95, 1.05) * (frame < engine->menu_frames ? 0.1 : 1);
    bool is_guilty = stage == engine->guilty_stage && frame > engine->menu_frames + 40;
    if (is_guilty && engine->fault == VARYING_STAGE && uniform(engine, 0, 1) < engine->fault_chance)
        ms += engine->fault_ms * uniform(engine, 0.5, 1);
    int pieces = engine->callees[stage] * 3;
    for (int piece = 0; piece < pieces; piece++) {
        int callee = piece % engine->callees[stage];
        work(engine, thread, call(engine, stack, callee ? "part" : "copy", callee ? stage * 10 + callee : 0),
             ms / pieces);
    }
    if (!pieces)
        work(engine, thread, stack, ms);
    if (is_guilty && engine->fault == RARE_CALL && uniform(engine, 0, 1) < engine->fault_chance)
        work(engine, thread, call(engine, root_of(engine, thread), "rare", 0),
             engine->fault_ms * uniform(engine, 0.8, 1));
}

static void run_frame(struct engine *engine, int frame) {
    uint32_t thread = engine->shape == POOL    ? FIRST_WORKER + (uint32_t)random_between(&engine->seed, 0, WORKERS - 1)
                      : engine->shape == QUEUE ? PRODUCER
                                               : MAIN;
    if (engine->shape == POOL)
        await(engine, thread, MAIN, TURN + thread, engine->now_ns[MAIN]);
    if (engine->shape == QUEUE && frame >= engine->queue_length)
        await(engine, thread, MAIN, EMPTY, engine->presents.items[frame - engine->queue_length]);
    for (int stage = 0; stage < engine->stages - 1; stage++)
        run_stage(engine, thread, stage, frame);
    if (thread != MAIN)
        await(engine, MAIN, thread, engine->shape == POOL ? DONE : FULL, engine->now_ns[thread]);
    run_stage(engine, MAIN, engine->stages - 1, frame);
    present(engine);
}

static void design(struct engine *engine) {
    static const double RATES_HZ[] = {60, 60, 59.94, 30, 75, 144};
    engine->shape = (enum shape)random_between(&engine->seed, 0, SHAPES - 1);
    engine->fault = (enum fault)random_between(&engine->seed, 0, FAULTS - 1);
    engine->period_ms = 1000 / RATES_HZ[random_next(&engine->seed) % COUNT_OF(RATES_HZ)];
    engine->frames = (int)random_between(&engine->seed, 400, 1400);
    engine->menu_frames = random_next(&engine->seed) % 2 ? 100 : 0;
    engine->stages = (int)random_between(&engine->seed, 3, MAX_STAGES);
    engine->guilty_stage = (int)random_between(&engine->seed, 0, engine->stages - 1);
    engine->queue_length = (int)random_between(&engine->seed, 2, MAX_QUEUE);
    double load = uniform(engine, 0.5, 0.93), shares = 0;
    for (int stage = 0; stage < engine->stages; stage++) {
        shares += engine->stage_ms[stage] = uniform(engine, 1, 4);
        engine->callees[stage] = (int)random_between(&engine->seed, 0, 3);
    }
    for (int stage = 0; stage < engine->stages; stage++)
        engine->stage_ms[stage] *= load * engine->period_ms / shares;
    double slack_ms = (1 - load) * engine->period_ms;
    if (engine->shape == QUEUE)
        slack_ms += engine->guilty_stage < engine->stages - 1
                        ? (engine->queue_length - 1) * engine->period_ms
                        : load * engine->period_ms - engine->stage_ms[engine->stages - 1];
    engine->fault_ms = slack_ms * 1.3 + uniform(engine, 1, random_next(&engine->seed) % 3 ? 4 : 20);
    engine->fault_chance = uniform(engine, 0.02, 0.2);
}

static const struct stream_report *play(struct engine *engine) {
    engine->analysis = analysis_new(&(struct analysis_options){.refresh_hz = 1000 / engine->period_ms});
    const char *game = name(engine, "game", 0);
    analysis_add(engine->analysis, &(struct entry){ENTRY_PROCESS, 1, .process = {PROCESS, MAIN, game}});
    analysis_add(engine->analysis, &(struct entry){ENTRY_STREAM, 1, .stream = {STREAM, PROCESS, .name = game}});
    for (uint32_t thread = MAIN; thread < THREADS; thread++) {
        engine->now_ns[thread] = engine->reading_ns[thread] = SECOND;
        struct thread_entry entry = {PROCESS, thread, thread, name(engine, "thread-", (int)thread),
                                     .routine = root_of(engine, thread)};
        analysis_add(engine->analysis, &(struct entry){ENTRY_THREAD, 1, .thread = entry});
    }
    for (int frame = 0; frame < engine->frames; frame++)
        run_frame(engine, frame);
    keep_detail(engine);
    return analysis_finish(engine->analysis)->streams.items[0];
}

/* ---- The score ---- */

struct score {
    double lost_ns, right_ns, wrong_ns;
};

/* Every stack's second frame is a stage or the rare call. */
static void add_row(struct score *score, const struct group *row, const char *guilty) {
    const struct cause *cause = &row->cause;
    const struct stack *named = stack_at_depth(cause->several_count ? cause->several[0] : cause->stack, 2);
    score->lost_ns += (double)row->lost_ns;
    if (named && named->location->function == guilty)
        score->right_ns += (double)row->lost_ns;
    else if (named)
        score->wrong_ns += (double)row->lost_ns;
}

TEST(the_wrong_function_is_hardly_ever_named_and_many_hitches_name_the_right_one) {
    struct score all = {0}, with_many = {0};
    const char *first_seed = getenv("ENGINE_SEED");
    for (uint64_t number = 0; number < ENGINES; number++) {
        struct engine engine = {.seed = number + (first_seed ? strtoull(first_seed, NULL, 10) : 1)};
        design(&engine);
        const struct stream_report *stream = play(&engine);
        const char *guilty =
            engine.fault == RARE_CALL ? name(&engine, "rare", 0) : name(&engine, "stage", engine.guilty_stage + 1);
        struct score own = {0};
        ARRAY_EACH (row, stream->groups) {
            add_row(&own, row, guilty);
            add_row(&all, row, guilty);
            if (stream->hitches.count >= 50)
                add_row(&with_many, row, guilty);
        }
        if (first_seed && own.right_ns < 0.9 * own.lost_ns)
            printf("engine %d: shape %d, fault %d of %.1f ms at %.0f Hz, %zu hitches: %.0f%% right, %.0f%% wrong\n",
                   (int)number, engine.shape, engine.fault, engine.fault_ms, 1000 / engine.period_ms,
                   stream->hitches.count, 100 * own.right_ns / own.lost_ns, 100 * own.wrong_ns / own.lost_ns);
        analysis_free(engine.analysis);
        ARRAY_FREE(engine.presents);
    }
    printf("Of the lost time, %.2f%% has a wrong function. With 50 hitches or more, %.1f%% has the right one.\n",
           100 * all.wrong_ns / all.lost_ns, 100 * with_many.right_ns / with_many.lost_ns);
    assert_true(with_many.lost_ns > all.lost_ns / 2);
    assert_true(all.wrong_ns < 0.02 * all.lost_ns);
    assert_true(with_many.right_ns > 0.9 * with_many.lost_ns);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wrong_function_is_hardly_ever_named_and_many_hitches_name_the_right_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
