#include "story.h"

#include <math.h>

#include "base/units.h"
#include "testing.h"

enum { PROCESS = 1, STREAM = 1, PID = 100, START_MS = 1000 };

int64_t story_ns(double ms) {
    return llround(ms * 1e6);
}

static const char *name(struct story *story, const char *text) {
    return text ? catalog_string(analysis_catalog(story->analysis), text) : NULL;
}

static void add(struct story *story, struct entry entry) {
    analysis_add(story->analysis, &entry);
}

static uint32_t story_process(uint32_t thread) {
    return thread < SERVER ? PROCESS : thread < DATABASE ? PROCESS + 1 : PROCESS + 2;
}

static uint32_t tid_of(uint32_t thread) {
    return PID + thread - GAME;
}

uint32_t story_pid(uint32_t thread) {
    return tid_of(thread < SERVER ? GAME : thread < DATABASE ? SERVER : DATABASE);
}

void story_begin(struct story *story) {
    story_begin_with(story, &(struct analysis_options){0});
}

void story_begin_with(struct story *story, const struct analysis_options *options) {
    static const char *const NAMES[] = {NULL, "game", "loader", "physics", "server", "compactor", "database"};
    story->analysis = analysis_new(options);
    story->dropped = 0;
    for (uint32_t thread = GAME; thread < STORY_THREADS; thread++) {
        uint32_t process = story_process(thread);
        story->now_ms[thread] = START_MS;
        if (tid_of(thread) == story_pid(thread))
            add(story,
                (struct entry){ENTRY_PROCESS, 1, .process = {process, tid_of(thread), name(story, NAMES[thread])}});
        add(story, (struct entry){ENTRY_THREAD, 1,
                                  .thread = {process, thread, tid_of(thread), .name = name(story, NAMES[thread])}});
    }
    add(story,
        (struct entry){ENTRY_STREAM, 1, .stream = {.id = STREAM, .process = PROCESS, .name = name(story, "game")}});
    story_present(story);
}

const struct stack *story_stack(struct story *story, const char *functions) {
    if (!functions)
        return NULL;
    struct catalog *catalog = analysis_catalog(story->analysis);
    const char *outer = strchr(functions, '<');
    const char *none = name(story, "");
    struct location location = {catalog_name(catalog, functions, strcspn(functions, "<")), none,
                                strncmp(functions, "clock_", 6) ? none : name(story, "libc.so.6"), none, .line = 0};
    if (!strncmp(functions, "script_", 7)) {
        location.flags = LOCATION_SCRIPT;
        location.line = 1;
    }
    return catalog_stack(catalog, story_stack(story, outer ? outer + 1 : NULL), catalog_location(catalog, &location),
                         false);
}

void story_event(struct story *story, uint32_t thread, double ms, struct event event) {
    event.start_ns = story_ns(story->now_ms[thread]);
    event.end_ns = story_ns(story->now_ms[thread] + ms);
    event.process = story_process(thread);
    event.thread = thread;
    event.text = name(story, event.text);
    add(story, (struct entry){ENTRY_EVENT, event.end_ns, .event = event});
}

void story_usage(struct story *story, uint32_t thread, double ms, double cpu_ms, uint32_t blocks,
                 uint32_t preemptions) {
    struct event usage = {.type = EVENT_USAGE, .cpu_ns = (uint64_t)story_ns(cpu_ms)};
    usage.blocks = blocks;
    usage.preemptions = preemptions;
    story_event(story, thread, ms, usage);
    story->now_ms[thread] += ms;
}

static void sample(struct story *story, uint32_t thread, uint8_t wait, const char *stack) {
    if (stack)
        story_event(story, thread, 0,
                    (struct event){.type = EVENT_SAMPLE, .wait = wait, .stack = story_stack(story, stack)});
}

void story_work(struct story *story, uint32_t thread, double ms, const char *stack) {
    for (int step = 0; step < ceil(ms / 4); step++) {
        double step_ms = fmin(4, ms - 4 * step);
        story_usage(story, thread, step_ms, step_ms, 0, 0);
        sample(story, thread, JD_WAIT_NONE, stack);
    }
}

void story_wait(struct story *story, uint32_t thread, double ms, struct event details, const char *stack) {
    details.type = EVENT_WAIT;
    story_event(story, thread, ms, details);
    story_usage(story, thread, ms, 0, 1, 0);
    sample(story, thread, details.wait, stack);
}

void story_release(struct story *story, uint32_t thread, uint64_t object) {
    story_event(story, thread, 0, (struct event){.type = EVENT_RELEASE, .sync_object = object});
}

void story_hand_over(struct story *story, uint32_t waker, uint32_t thread, enum jd_wait wait, uint64_t object) {
    story_release(story, waker, object);
    story_wait(story, thread, story->now_ms[waker] + 0.1 - story->now_ms[thread],
               (struct event){.wait = (uint8_t)wait, .sync_object = object}, "await<main");
}

void story_present(struct story *story) {
    int64_t time_ns = story_ns(story->now_ms[GAME]);
    add(story,
        (struct entry){
            ENTRY_PRESENT, time_ns,
            .present = {STREAM, 0, {time_ns, .hold = 1, .thread = GAME, .dropped = story->dropped, .moving = true}}});
    story->dropped = 0;
}

void story_end_frame(struct story *story) {
    double sleep_ms = STORY_PERIOD_MS - fmod(story->now_ms[GAME], STORY_PERIOD_MS);
    story_wait(story, GAME, sleep_ms, (struct event){.wait = JD_WAIT_SLEEP}, "limit<main");
    story->now_ms[GAME] = round(story->now_ms[GAME]);
    story_present(story);
}

void story_smooth(struct story *story, int frames, double work_ms) {
    while (frames--) {
        story_work(story, GAME, work_ms, "update<main");
        story_end_frame(story);
    }
}

const struct hitch *story_hitch(struct story *story) {
    add(story, (struct entry){ENTRY_KEPT, story_ns(story->now_ms[GAME]), .kept_from_ns = 0});
    const struct stream_report *stream = analysis_finish(story->analysis)->streams.items[0];
    assert_int_equal(stream->hitches.count, 1);
    const struct hitch *hitch = stream->hitches.items;
    int64_t sum_ns = 0;
    for (size_t index = 0; index < hitch->part_count; index++)
        sum_ns += hitch->parts[index].ns;
    assert_int_equal(sum_ns, hitch->end_ns - hitch->start_ns);
    return hitch;
}

void assert_cause(const struct hitch *hitch, enum kind kind, const char *thread, const char *function) {
    assert_string_equal(kind_name(hitch->cause->kind), kind_name(kind));
    assert_string_equal(hitch->cause->thread_group.name, thread);
    if (function) {
        assert_non_null(hitch->cause->stack);
        assert_string_equal(hitch->cause->stack->location->function, function);
    }
}
