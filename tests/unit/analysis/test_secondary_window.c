/* A program with two windows. The main one is drawn at each tick of 20 ms, and the second at some of them. */
#include "testing.h"

#include "analysis/analysis.h"
#include "base/units.h"
#include "formats/export/frame_log.h"
#include "formats/import/log.h"

enum { PROCESS = 1, MAIN = 1, SECOND_WINDOW = 2, THREAD = 1, OTHER_THREAD = 2, TICK_MS = 20 };

static struct analysis *analysis;
static int64_t now_ns;
static uint32_t second_thread;

static void add(struct entry entry) {
    entry.time_ns = now_ns;
    analysis_add(analysis, &entry);
}

static void present(uint32_t stream) {
    struct present present = {now_ns, .hold = 1, .thread = stream == MAIN ? THREAD : second_thread, .moving = true};
    add((struct entry){ENTRY_PRESENT, .present = {stream, .present = present}});
}

static void begin_with(const struct analysis_options *options, enum jd_source source, uint32_t thread) {
    analysis = analysis_new(options);
    now_ns = SECOND;
    second_thread = thread;
    const char *name = catalog_string(analysis_catalog(analysis), "game");
    add((struct entry){ENTRY_PROCESS, .process = {PROCESS, 100, name}});
    for (uint32_t stream = MAIN; stream <= SECOND_WINDOW; stream++) {
        add((struct entry){ENTRY_STREAM, .stream = {stream, PROCESS, source, .name = name}});
        present(stream);
    }
}

static void begin(enum jd_source source, uint32_t thread) {
    begin_with(&(struct analysis_options){0}, source, thread);
}

static void draw_main(int ticks) {
    while (ticks--) {
        now_ns += TICK_MS * MILLISECOND;
        present(MAIN);
    }
}

static void draw_second_every(int ticks, int count) {
    while (count--) {
        draw_main(ticks);
        present(SECOND_WINDOW);
    }
}

/* Of each six intervals, two are as long as a freeze. */
static void draw_second_on_demand(int rounds) {
    static const int TICKS[] = {20, 2, 9, 3, 40, 1};
    while (rounds--)
        for (size_t index = 0; index < COUNT_OF(TICKS); index++)
            draw_second_every(TICKS[index], 1);
}

static void dump_stall(uint32_t stream, int64_t start_ns) {
    add((struct entry){ENTRY_STALL, .stall = {.stream = stream, .presenter = THREAD, .start_ns = start_ns}});
}

static const struct stream_report *finish_second(void) {
    const struct stream_report *stream = analysis_finish(analysis)->streams.items[1];
    assert_int_equal(stream->id, SECOND_WINDOW);
    return stream;
}

static int end(void **state) {
    (void)state;
    analysis_free(analysis);
    return 0;
}

TEST(a_window_that_is_drawn_on_demand_has_no_hitches) {
    begin(JD_SOURCE_X11, THREAD);
    draw_second_on_demand(10);
    const struct stream_report *second = finish_second();
    assert_int_equal(second->hitches.count, 0);
    assert_int_equal(second->totals.frames, 60);
    assert_int_equal(second->totals.static_frames, 60);
    assert_int_equal(second->on_demand_frames, 60);
}

TEST(nor_does_it_stall_or_hang) {
    begin(JD_SOURCE_X11, THREAD);
    int64_t start_ns = now_ns;
    now_ns += 300 * MILLISECOND;
    dump_stall(SECOND_WINDOW, start_ns);
    draw_second_on_demand(1);
    start_ns = now_ns;
    draw_main(15);
    dump_stall(SECOND_WINDOW, start_ns);
    draw_main(100);
    assert_int_equal(analysis_finish(analysis)->stalls.count, 0);
}

TEST(a_freeze_of_the_thread_counts_in_both_windows) {
    begin(JD_SOURCE_X11, THREAD);
    draw_second_on_demand(5);
    now_ns += 600 * MILLISECOND;
    present(SECOND_WINDOW);
    draw_second_on_demand(5);
    const struct report *report = analysis_finish(analysis);
    assert_int_equal(report->streams.items[0]->totals.freezes, 1);
    assert_int_equal(report->streams.items[1]->totals.freezes, 1);
}

TEST(an_animated_window_keeps_its_hitches) {
    begin(JD_SOURCE_X11, THREAD);
    for (int round = 0; round < 3; round++) {
        draw_second_every(3, 40);
        draw_second_every(6, 1);
        draw_second_every(3, 40);
        draw_second_every(30, 1);
    }
    const struct stream_report *second = finish_second();
    assert_int_equal(second->totals.freezes, 3);
    assert_int_equal(second->totals.late_frames, 3);
    assert_int_equal(second->on_demand_frames, 0);
}

TEST(a_window_that_begins_to_animate_is_judged_again) {
    begin(JD_SOURCE_X11, THREAD);
    draw_second_on_demand(10);
    draw_second_every(3, 150);
    draw_second_every(30, 1);
    assert_int_equal(finish_second()->totals.freezes, 1);
}

TEST(a_few_presents_at_the_start_make_no_main_window) {
    begin(JD_SOURCE_X11, THREAD);
    draw_main(5);
    now_ns += 300 * MILLISECOND;
    for (int frame = 0; frame < 100; frame++) {
        present(SECOND_WINDOW);
        now_ns += TICK_MS * MILLISECOND;
    }
    const struct stream_report *game = analysis_finish(analysis)->streams.items[0];
    assert_int_equal(game->id, SECOND_WINDOW);
    assert_int_equal(game->on_demand_frames, 0);
    assert_int_equal(game->totals.freezes, 1);
}

TEST(a_window_with_its_own_thread_may_really_have_frozen) {
    begin(JD_SOURCE_X11, OTHER_THREAD);
    draw_second_on_demand(10);
    assert_int_equal(finish_second()->totals.freezes, 20);
}

TEST(a_program_that_reports_its_own_frames_is_believed) {
    begin(JD_SOURCE_API, THREAD);
    draw_second_on_demand(10);
    assert_int_equal(finish_second()->totals.freezes, 20);
}

TEST(an_interval_that_spans_lost_presents_is_no_rest) {
    begin(JD_SOURCE_X11, THREAD);
    draw_main(100);
    struct present after_loss = {now_ns, .hold = 1, .thread = THREAD, .moving = true};
    add((struct entry){ENTRY_PRESENT, .present = {SECOND_WINDOW, .number = 30, .present = after_loss}});
    draw_second_every(3, 10);
    const struct stream_report *second = finish_second();
    assert_int_equal(second->totals.lost_frames, 28);
    assert_int_equal(second->on_demand_frames, 0);
    assert_int_equal(second->totals.moving_frames, 10);
}

/* Replaces the analysis with one of a log. */
static void read_back(const char *text, size_t size) {
    analysis_free(analysis);
    analysis = analysis_new(&(struct analysis_options){.is_log = true});
    struct source source;
    source_from_bytes(&source, "export", text, size);
    assert_true(read_log(&source, &(struct log_encoding){0}, analysis_catalog(analysis), analysis_add, analysis,
                         analysis_log_summary(analysis), &(struct error){""}));
    source_close(&source);
}

TEST(an_export_has_the_same_totals) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    struct analysis_options options = {0};
    struct frame_log *log = frame_log_begin(out, &options);
    begin_with(&options, JD_SOURCE_X11, THREAD);
    draw_second_on_demand(5);
    now_ns += 600 * MILLISECOND;
    present(SECOND_WINDOW);
    draw_second_on_demand(5);
    analysis_finish(analysis);
    frame_log_end(log);
    frame_log_free(log);
    fclose(out);

    read_back(text, size);
    free(text);
    const struct totals *totals = &analysis_finish(analysis)->streams.items[1]->totals;
    assert_int_equal(totals->frames, 61);
    assert_int_equal(totals->static_frames, 60);
    assert_int_equal(totals->freezes, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_window_that_is_drawn_on_demand_has_no_hitches, end),
        cmocka_unit_test_teardown(nor_does_it_stall_or_hang, end),
        cmocka_unit_test_teardown(a_freeze_of_the_thread_counts_in_both_windows, end),
        cmocka_unit_test_teardown(an_animated_window_keeps_its_hitches, end),
        cmocka_unit_test_teardown(a_window_that_begins_to_animate_is_judged_again, end),
        cmocka_unit_test_teardown(a_few_presents_at_the_start_make_no_main_window, end),
        cmocka_unit_test_teardown(a_window_with_its_own_thread_may_really_have_frozen, end),
        cmocka_unit_test_teardown(a_program_that_reports_its_own_frames_is_believed, end),
        cmocka_unit_test_teardown(an_interval_that_spans_lost_presents_is_no_rest, end),
        cmocka_unit_test_teardown(an_export_has_the_same_totals, end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
