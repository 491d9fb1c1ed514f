/* The walk through random schedules of declared states: its parts sum to the interval, in linear time. */
#include "analysis/graph/declared_states.h"
#include "analysis/graph/wait_graph.h"
#include "base/memory.h"
#include "testing.h"

enum { RUN = 1, WAIT_CV = 6, STATES = 12, START_NS = 1000 };

struct moment {
    int64_t time_ns;
    uint32_t thread;
    bool is_wake;
    uint32_t waker;
    struct declared_state state;
};

struct world {
    struct catalog catalog;
    struct timelines timelines;
    struct span_writer writer;
    ARRAY(struct declared_thread) threads; /* by handle, from 0 */
    ARRAY(struct moment) moments;
    struct declared_state states[STATES];
    uint32_t serials;
    int64_t now_ns;
};

static void add_span(void *timelines, const struct entry *entry) {
    timelines_add(timelines, entry);
}

static struct declared_thread new_thread(struct world *world) {
    return (struct declared_thread){.serial = DECLARED_SERIAL | ++world->serials};
}

static void begin(struct world *world, size_t threads) {
    *world = (struct world){.writer = {add_span, .context = &world->timelines}, .now_ns = START_NS};
    while (threads--)
        ARRAY_PUSH(world->threads, new_thread(world));
    for (uint32_t number = 0; number < STATES; number++)
        world->states[number] = numbered_state(&world->catalog, number);
}

static void end(struct world *world) {
    ARRAY_FREE(world->threads);
    ARRAY_FREE(world->moments);
    timelines_free(&world->timelines);
    catalog_free(&world->catalog);
}

static void enter(struct world *world, size_t handle, size_t number) {
    struct declared_thread *thread = &world->threads.items[handle];
    declared_enter(&world->writer, thread, world->now_ns, world->states[number], 0);
    ARRAY_PUSH(world->moments, (struct moment){world->now_ns, thread->serial, .state = world->states[number]});
}

/* A waker past the last handle is the host. */
static void wake(struct world *world, size_t handle, size_t waker_handle) {
    struct declared_thread *thread = &world->threads.items[handle];
    struct declared_thread *waker = waker_handle < world->threads.count ? &world->threads.items[waker_handle] : NULL;
    declared_wake(&world->writer, thread, world->now_ns, waker);
    ARRAY_PUSH(world->moments,
               (struct moment){world->now_ns, thread->serial, true, .waker = waker ? waker->serial : 0});
}

static void hand_over(struct world *world, size_t from, size_t to) {
    wake(world, to, from);
    enter(world, from, WAIT_CV);
    enter(world, to, RUN);
}

/* Nothing here need make sense: threads wake themselves, wake others from inside a wait, and lose their handles. */
static void act_at_random(struct world *world, uint64_t *seed) {
    size_t handle = random_next(seed) % world->threads.count;
    int64_t choice = random_between(seed, 0, 99);
    if (choice < 25)
        enter(world, handle, WAIT_CV);
    else if (choice < 50)
        enter(world, handle, random_next(seed) % STATES);
    else if (choice < 98)
        wake(world, handle, random_next(seed) % (world->threads.count + 1));
    else
        world->threads.items[handle] = new_thread(world);
}

struct counted_finder {
    const struct world *world;
    int64_t start_ns;
    struct map intervals; /* by thread; those that the cursor has passed are dropped */
    size_t calls;
};

static const struct state_interval *find_counting(void *context, uint64_t thread, int64_t time_ns) {
    struct counted_finder *finder = context;
    finder->calls++;
    interval_array *intervals = map_get_pointer(&finder->intervals, thread);
    if (!intervals) {
        intervals = allocate(sizeof *intervals);
        map_put_pointer(&finder->intervals, thread, intervals);
        find_declared_states(intervals, &finder->world->timelines, thread, finder->start_ns, finder->world->now_ns);
    }
    while (intervals->count && ARRAY_LAST(*intervals).start_ns >= time_ns)
        intervals->count--;
    return intervals->count ? &ARRAY_LAST(*intervals) : NULL;
}

/* Ends a frame now, and returns how many steps its path has. They must tile it, at a bounded cost for each moment. */
static size_t check_frame(struct world *world, size_t presenter, int64_t start_ns, size_t moments) {
    declared_flush(&world->writer, &world->threads.items[presenter], world->now_ns);
    struct counted_finder finder = {world, .start_ns = start_ns};
    struct path path = {0};
    path_walk(&path, world->threads.items[presenter].serial, start_ns, world->now_ns, find_counting, &finder);
    int64_t cursor_ns = world->now_ns;
    ARRAY_EACH (step, path.steps) {
        assert_true(step->end_ns == cursor_ns && step->start_ns < cursor_ns);
        cursor_ns = step->start_ns;
    }
    assert_int_equal(cursor_ns, start_ns);
    assert_in_range(finder.calls, 0, 2 * moments + 2);
    MAP_EACH (entry, finder.intervals) {
        interval_array *intervals = map_entry_pointer(entry);
        ARRAY_FREE(*intervals);
        free(intervals);
    }
    map_free(&finder.intervals);
    size_t steps = path.steps.count;
    path_free(&path);
    return steps;
}

TEST(random_schedules_sum_in_linear_time) {
    for (uint64_t round = 0; round < 1000; round++) {
        uint64_t seed = round;
        struct world world;
        begin(&world, (size_t)random_between(&seed, 1, 8));
        int64_t moments_a_tick = random_between(&seed, 1, 20);
        for (int frame = 0; frame < 4; frame++) {
            int64_t start_ns = world.now_ns;
            size_t moments = (size_t)random_between(&seed, 0, 200);
            for (size_t moment = 0; moment < moments; moment++) {
                world.now_ns += random_between(&seed, 1, moments_a_tick) == 1 ? random_between(&seed, 1, 50) : 0;
                act_at_random(&world, &seed);
            }
            check_frame(&world, random_next(&seed) % world.threads.count, start_ns, moments);
        }
        end(&world);
    }
}

struct cursor {
    uint32_t thread;
    int64_t time_ns;
};

/* One step by the rules of docs/guides/emulator.md, straight from the moments. No two may share a time. */
static const char *step_by_the_rules(const struct world *world, struct cursor *cursor) {
    const struct moment *last_wake = NULL;
    for (size_t index = world->moments.count; index--;) {
        const struct moment *moment = &world->moments.items[index];
        if (moment->thread != cursor->thread || moment->time_ns >= cursor->time_ns)
            continue;
        if (moment->is_wake) {
            last_wake = last_wake || !moment->waker || moment->waker == moment->thread ? last_wake : moment;
        } else if (moment->state.state_class == STATE_CLASS_WAITS && last_wake) {
            *cursor = (struct cursor){last_wake->waker, last_wake->time_ns};
            return "wake latency";
        } else {
            cursor->time_ns = moment->time_ns;
            return moment->state.name;
        }
    }
    cursor->time_ns = START_NS;
    return "unknown";
}

TEST(random_schedules_follow_the_rules) {
    for (uint64_t round = 0; round < 1000; round++) {
        uint64_t seed = round;
        struct world world;
        begin(&world, (size_t)random_between(&seed, 2, 5));
        for (int moment = 0; moment < 200; moment++) {
            act_at_random(&world, &seed);
            world.now_ns += random_between(&seed, 1, 50);
        }
        declared_flush(&world.writer, &world.threads.items[0], world.now_ns);
        struct cursor cursor = {world.threads.items[0].serial, world.now_ns};
        struct wait_graph wait_graph;
        struct path path = {0};
        wait_graph_open(&wait_graph, &world.timelines, START_NS, world.now_ns);
        wait_graph_walk(&wait_graph, cursor.thread, &path);
        uint32_t thread = 0;
        const char *kind = "";
        ARRAY_EACH (step, path.steps) {
            if (step->end_ns == cursor.time_ns) {
                thread = cursor.thread;
                kind = step_by_the_rules(&world, &cursor);
            }
            assert_int_equal(step->thread, thread);
            assert_string_equal(kind_label(step->kind, step_state(step)), kind);
            assert_true(step->start_ns >= cursor.time_ns);
        }
        path_free(&path);
        wait_graph_close(&wait_graph);
        end(&world);
    }
}

TEST(a_million_steps_in_one_frame) {
    enum { STEPS = 1000000 };
    struct world world;
    begin(&world, 2);
    enter(&world, 0, RUN);
    enter(&world, 1, WAIT_CV);
    for (size_t step = 0; step < STEPS; step++) {
        world.now_ns += 3;
        hand_over(&world, step % 2, (step + 1) % 2);
        world.moments.count = 0;
    }
    assert_int_equal(check_frame(&world, 0, START_NS, STEPS), STEPS);
    end(&world);
}

TEST(a_chain_through_many_threads) {
    enum { THREADS = 20000 };
    struct world world;
    begin(&world, THREADS);
    for (size_t handle = 0; handle < THREADS; handle++)
        enter(&world, handle, handle ? WAIT_CV : RUN);
    for (size_t handle = 1; handle < THREADS; handle++) {
        world.now_ns++;
        hand_over(&world, handle - 1, handle);
    }
    world.now_ns++;
    assert_int_equal(check_frame(&world, THREADS - 1, START_NS, THREADS), THREADS);
    end(&world);
}

TEST(threads_that_wake_each_other_in_one_tick) {
    struct world world;
    begin(&world, 2);
    enter(&world, 0, WAIT_CV);
    enter(&world, 1, WAIT_CV);
    world.now_ns += 10;
    wake(&world, 0, 1);
    wake(&world, 1, 0);
    enter(&world, 0, RUN);
    enter(&world, 1, RUN);
    world.now_ns += 10;
    assert_int_equal(check_frame(&world, 0, START_NS, world.moments.count), 2);
    end(&world);
}

TEST(a_state_from_before_lost_records_is_not_trusted) {
    struct world world;
    begin(&world, 1);
    enter(&world, 0, RUN);
    world.writer.lost_until_ns = world.now_ns += 10;
    enter(&world, 0, WAIT_CV);
    assert_int_equal(world.timelines.by_process.count, 0);
    world.now_ns += 10;
    assert_int_equal(check_frame(&world, 0, START_NS, 2), 2);
    end(&world);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_schedules_sum_in_linear_time),
        cmocka_unit_test(random_schedules_follow_the_rules),
        cmocka_unit_test(a_million_steps_in_one_frame),
        cmocka_unit_test(a_chain_through_many_threads),
        cmocka_unit_test(threads_that_wake_each_other_in_one_tick),
        cmocka_unit_test(a_state_from_before_lost_records_is_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
