/* What the page keeps of simulated runs. */
#include "testing.h"

#include "../analysis/story.h"
#include "analysis/state.h"
#include "ui/page/page_run.h"
#include "ui/page/tables.h"

enum { LOCK = 0x1000, GO, STREAM = 1 };

static struct story story;
static struct page_run run;

static int begin(void **state) {
    (void)state;
    story_begin(&story);
    page_run_begin(&run, &story.analysis->options);
    story_smooth(&story, 80, 2);
    return 0;
}

static int end(void **state) {
    (void)state;
    page_run_free(&run);
    analysis_free(story.analysis);
    return 0;
}

/* Returns the detail of the story's only hitch. */
static const struct detail *finish(void) {
    story_end_frame(&story);
    story_smooth(&story, 20, 2);
    story_hitch(&story);
    page_run_finish(&run, analysis_so_far(story.analysis), "story");
    assert_int_equal(run.hitches.count, 1);
    return run.hitches.items[0];
}

static void assert_path_covers(const struct detail *detail) {
    int64_t time_ns = detail->frame.start_ns;
    ARRAY_EACH (step, detail->lanes.path) {
        assert_int_equal(step->start_ns, time_ns);
        time_ns = step->end_ns;
    }
    assert_int_equal(time_ns, detail->frame.end_ns);
    assert_int_equal(detail->parts.count, detail->frame.part_count);
    for (size_t index = 0; index < detail->parts.count; index++)
        assert_int_equal(detail->parts.items[index].ns, detail->frame.parts[index].ns);
}

static const struct lane_span *longest_span(const struct lane *lane) {
    const struct lane_span *longest = lane->spans.items;
    ARRAY_EACH (span, lane->spans)
        longest = span->end_ns - span->start_ns > longest->end_ns - longest->start_ns ? span : longest;
    return longest;
}

TEST(lanes_show_who_waited_for_whom) {
    story_work(&story, GAME, 2, "update<main");
    story_hand_over(&story, GAME, LOADER, JD_WAIT_SEMAPHORE, GO);
    story_event(&story, LOADER, 50, (struct event){.type = EVENT_ZONE, .text = "unpack"});
    story_work(&story, LOADER, 50, "inflate<load");
    story_hand_over(&story, LOADER, GAME, JD_WAIT_MUTEX, LOCK);
    const struct detail *detail = finish();
    assert_path_covers(detail);
    assert_int_equal(detail->lanes.threads.count, 2);
    const struct lane *game = &detail->lanes.threads.items[0];
    const struct lane *loader = &detail->lanes.threads.items[1];
    assert_string_equal(game->thread_group.name, "game");
    assert_int_equal(longest_span(game)->wait, JD_WAIT_MUTEX);
    assert_int_equal(longest_span(game)->waker, loader->thread);
    assert_string_equal(longest_span(loader)->stack->location->function, "inflate");
    assert_int_equal(loader->spans.items[0].start_ns, detail->frame.start_ns);
    assert_int_equal(loader->zones.count, 1);
    assert_int_equal(loader->zones.items[0].end_ns - loader->zones.items[0].start_ns, story_ns(50));
    assert_int_equal(detail->merged_under_ns, 0);
}

TEST(zones_that_the_watchdog_found_open_are_there_once) {
    static const char *const NAMES[] = {"level", "unpack"};
    story_event(&story, GAME, 55, (struct event){.type = EVENT_ZONE, .text = "late", .zone_depth = 2});
    for (uint32_t thread = GAME; thread <= LOADER; thread++) {
        story.now_ms[LOADER] = story.now_ms[GAME];
        /* The loader's are found after the frame's end, and never end. */
        for (int pass = 0; pass < (thread == GAME ? 2 : 1); pass++)
            for (uint32_t depth = 2; depth--;) {
                int64_t start_ns = story_ns(story.now_ms[GAME]);
                struct event zone = {start_ns + story_ns(depth),
                                     start_ns + story_ns(thread == GAME ? 10 + 30 * pass : 99),
                                     1,
                                     thread,
                                     EVENT_ZONE,
                                     .zone_depth = depth,
                                     .text = NAMES[depth]};
                analysis_add(story.analysis, &(struct entry){ENTRY_EVENT, zone.end_ns, .event = zone});
            }
    }
    story_event(&story, LOADER, 0.5, (struct event){.type = EVENT_ZONE, .text = "sooner"});
    story_work(&story, GAME, 56, "update<main");
    const struct detail *detail = finish();
    assert_int_equal(detail->lanes.threads.count, 2);
    ARRAY_EACH (lane, detail->lanes.threads) {
        assert_int_equal(lane->zones.count, 3);
        ARRAY_EACH (zone, lane->zones)
            assert_true(zone->end_ns - zone->start_ns >= story_ns(39) || !strcmp(zone->name, "sooner"));
    }
}

static void trace_and_settle(int lines) {
    int64_t now_ns = story_ns(story.now_ms[GAME]);
    for (uint64_t line = 0; line < (uint64_t)lines; line++)
        analysis_add(story.analysis, &(struct entry){ENTRY_TRACE, now_ns + (int64_t)line,
                                                     .trace = {1, 1, "game", "step:%d", {&line, 1}}});
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, now_ns, .kept_from_ns = 0});
    analysis_add(story.analysis, &(struct entry){ENTRY_SETTLED, now_ns, .kept_from_ns = 0});
}

TEST(only_the_trace_lines_of_frames_with_detail_stay_in_memory) {
    story.analysis->options.frame_number = 81;
    trace_and_settle(70);
    story_work(&story, GAME, 50, "rebuild<main");
    story_end_frame(&story);
    for (int frame = 0; frame < 3000; frame++) {
        trace_and_settle(10);
        story_smooth(&story, 1, 2);
        assert_in_range(story.analysis->report.traces.lines.count, 70, 5000);
    }
    page_run_finish(&run, analysis_finish(story.analysis), "story");
    assert_int_equal(run.hitches.count, 1);
    const struct detail *detail = run.hitches.items[0];
    assert_int_equal(detail->trace_count, 70);
    assert_int_equal(ARRAY_LAST(detail->traces.lines).trace.words.values[0], 39);
    assert_int_equal(trace_log_find(&run.report->traces, detail->frame.end_ns), 70);
}

TEST(a_frame_of_very_many_steps_is_cut_down_and_its_sums_stay_exact) {
    for (int step = 0; step < 2000; step++) {
        story_event(&story, GAME, 0.02, (struct event){.type = EVENT_ZONE, .text = "step"});
        story_work(&story, GAME, 0.02, "update<main");
        story_wait(&story, GAME, 0.05, (struct event){.wait = JD_WAIT_READ}, "load<main");
    }
    const struct detail *detail = finish();
    assert_path_covers(detail);
    assert_in_range(detail_size(detail), 300, 1200);
    assert_true(detail->merged_under_ns > 0);
    assert_int_equal(detail->zones_left_out + detail->lanes.threads.items[0].zones.count, 2000);
}

TEST(the_typical_frame_is_like_most) {
    story_smooth(&story, 150, 9);
    story_smooth(&story, 60, 17);
    story_work(&story, GAME, 50, "rebuild<main");
    finish();
    assert_in_range(typical_frame(map_get_pointer(&run.streams, STREAM))->work_ns, story_ns(8.9), story_ns(9.1));
}

TEST(a_rare_cause_keeps_its_detail_among_very_many_worse_hitches) {
    story_wait(&story, GAME, 25, (struct event){.wait = JD_WAIT_READ}, "load<main");
    story_end_frame(&story);
    for (int hitch = 0; hitch < 3 * PAGE_MOST_DETAILS; hitch++) {
        story_smooth(&story, 6, 2);
        story_work(&story, GAME, hitch == 1234 ? 200 : 50, "rebuild<main");
        story_end_frame(&story);
    }
    story_smooth(&story, 20, 2);
    analysis_add(story.analysis, &(struct entry){ENTRY_KEPT, story_ns(story.now_ms[GAME]), .kept_from_ns = 0});
    page_run_finish(&run, analysis_finish(story.analysis), "story");
    assert_int_equal(run.report->streams.items[0]->hitches.count, 3 * PAGE_MOST_DETAILS + 1);
    assert_int_equal(run.hitches.count, PAGE_MOST_DETAILS);
    assert_in_range(hitch_lost_ns(&run.hitches.items[0]->frame), story_ns(179), story_ns(201));
    size_t reads = 0;
    ARRAY_EACH (detail, run.hitches)
        reads += (*detail)->frame.cause->kind == KIND_IO;
    assert_int_equal(reads, 1);
}

TEST(base64_is_padded) {
    static const char *const ENCODED[] = {"", "/w==", "/wA=", "/wBh", "/wBhYg=="};
    for (size_t size = 0; size < COUNT_OF(ENCODED); size++) {
        json_t *text = base64_json((const uint8_t *)"\xff\0ab", size);
        assert_string_equal(json_string_value(text), ENCODED[size]);
        json_decref(text);
    }
}

#define STORY(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        STORY(lanes_show_who_waited_for_whom),
        STORY(a_frame_of_very_many_steps_is_cut_down_and_its_sums_stay_exact),
        STORY(the_typical_frame_is_like_most),
        STORY(a_rare_cause_keeps_its_detail_among_very_many_worse_hitches),
        STORY(zones_that_the_watchdog_found_open_are_there_once),
        STORY(only_the_trace_lines_of_frames_with_detail_stay_in_memory),
        cmocka_unit_test(base64_is_padded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
