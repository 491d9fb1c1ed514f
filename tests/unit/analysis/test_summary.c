/* The summary after a run fits on one screen, and keeps what matters most. */
#include "testing.h"

#include "model/losses.h"
#include "story.h"
#include "ui/text/summary.h"

static struct story story;
static const struct report *report;
static char *text;

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    story_smooth(&story, 80, 4);
    report = NULL;
    text = NULL;
    return 0;
}

static int end(void **state) {
    (void)state;
    analysis_free(story.analysis);
    free(text);
    return 0;
}

static const char *name(const char *string) {
    return catalog_string(analysis_catalog(story.analysis), string);
}

static void add(struct entry entry) {
    entry.time_ns = story_ns(story.now_ms[GAME]);
    analysis_add(story.analysis, &entry);
}

/* The first is the worst. */
static void add_causes(int count, bool with_marks) {
    for (int index = 0; index < count; index++) {
        char stack[128];
        snprintf(stack, sizeof stack, "job_%c<a_function_with_a_long_name<another_with_a_long_name<main", 'a' + index);
        story_work(&story, GAME, index ? 64 : 204, stack);
        story_smooth(&story, 12, 4);
        if (with_marks)
            add((struct entry){ENTRY_MARK, .mark = {NULL}});
    }
}

static void add_note(enum note_kind kind, const char *subject) {
    add((struct entry){ENTRY_NOTE, .note = {kind, name(subject)}});
}

/* It has more frames than the game, and none is late. */
static void add_smooth_stream(uint32_t id) {
    int64_t start_ns = story_ns(story.now_ms[GAME]);
    add((struct entry){ENTRY_STREAM, .stream = {.id = id, .process = 2, .name = name("overlay")}});
    for (int frame = 0; frame < 600; frame++) {
        int64_t time_ns = start_ns + story_ns(frame * STORY_PERIOD_MS);
        struct present present = {time_ns, .hold = 1, .thread = SERVER, .moving = true};
        analysis_add(story.analysis, &(struct entry){ENTRY_PRESENT, time_ns, .present = {id, 0, present}});
    }
}

/* Returns the rows that it takes. */
static size_t summarize(unsigned columns, unsigned rows) {
    if (!report) {
        add((struct entry){ENTRY_KEPT, .kept_from_ns = 0});
        report = analysis_finish(story.analysis);
    }
    struct text_buffer buffer;
    print_summary(text_buffer_open(&buffer), report, (struct terminal_size){columns, rows});
    free(text);
    text = text_buffer_close(&buffer);
    size_t taken = 0;
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        size_t width = strcspn(line, "\n");
        taken += columns && width ? (width + columns - 1) / columns : 1;
    }
    return taken;
}

static void assert_has(const char *part) {
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in:\n%s", part, text);
}

TEST(what_fits_is_shown_whole) {
    add_causes(5, false);
    assert_in_range(summarize(0, 0), 1, SUMMARY_LINES);
    assert_ptr_equal(strstr(text, "game presented "), text);
    assert_has("ran job_e");
    assert_has("  3. job_");
}

TEST(lines_that_wrap_count_as_the_rows_that_they_take) {
    add_causes(5, false);
    assert_in_range(summarize(60, 24), 1, SUMMARY_LINES);
    assert_has("other causes");
    assert_has("  1. job_a");
    assert_in_range(summarize(60, 50), SUMMARY_LINES + 1, 47);
    assert_has("ran job_e");
}

TEST(a_crowded_run_keeps_its_last_mark_its_worst_cause_and_its_best_fix) {
    add_causes(12, true);
    for (int letter = 'a'; letter < 'k'; letter++)
        add_note(NOTE_STATIC, (char[]){(char)letter, '\0'});
    for (uint32_t id = 2; id < 7; id++)
        add_smooth_stream(id);
    assert_in_range(summarize(0, 0), 1, SUMMARY_LINES);
    assert_has("This is the last of 12 marks");
    assert_has("Mark 12, ");
    assert_has("game presented ");
    assert_has("ran job_a");
    assert_has("more streams\n");
    assert_has("more warnings; judder report lists all\n");
    assert_has("  1. job_a");
}

TEST(a_sandboxs_ldconfig_is_worth_no_warning) {
    add_note(NOTE_STATIC, "ldconfig");
    add_note(NOTE_STATIC, "server");
    summarize(0, 0);
    assert_null(strstr(text, "ldconfig"));
    assert_has("server is statically linked");
}

static void add_stream_with_fix(struct report *made, struct stream_report *stream, const char *title, uint64_t frames,
                                int saved_ms) {
    *stream = *report->streams.items[0];
    stream->name = title;
    stream->totals.frames = frames;
    stream->fixes.best[0].gain.saved_ns = story_ns(saved_ms);
    ARRAY_PUSH(made->streams, stream);
}

TEST(the_fixes_are_for_a_programs_main_window) {
    add_causes(1, false);
    summarize(0, 0);
    struct report made = {.whole = true};
    struct stream_report battle, console;
    add_stream_with_fix(&made, &battle, "battle", 1000, 100);
    add_stream_with_fix(&made, &console, "console", 200, 9000);
    report = &made;
    summarize(0, 0);
    assert_has("Best fix for battle");
    console.pid++;
    summarize(0, 0);
    assert_has("Best fix for console");
    ARRAY_FREE(made.streams);
}

#define STORY(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(what_fits_is_shown_whole),
        STORY(lines_that_wrap_count_as_the_rows_that_they_take),
        STORY(a_crowded_run_keeps_its_last_mark_its_worst_cause_and_its_best_fix),
        STORY(the_fixes_are_for_a_programs_main_window),
        STORY(a_sandboxs_ldconfig_is_worth_no_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
