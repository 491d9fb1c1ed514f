/* For a test program in which each test tells one story. */
#pragma once

#include "testing.h"

#include "story.h"

static struct story story;

static inline int begin_story(void **state) {
    (void)state;
    story_begin(&story);
    return 0;
}

static inline int end_story(void **state) {
    (void)state;
    analysis_free(story.analysis);
    return 0;
}

/* Entries for cmocka's list of tests. `begin` must begin the story. */
#define STORY_AFTER(begin, test) cmocka_unit_test_setup_teardown(test, begin, end_story)
#define STORY(test) STORY_AFTER(begin_story, test)

/* Ends the frame, adds on-time frames of `work_ms`, and returns the story's only hitch. */
static inline const struct hitch *finish_story(double work_ms) {
    story_end_frame(&story);
    story_smooth(&story, 20, work_ms);
    return story_hitch(&story);
}

static inline void add_proc_sample(double from_ms, double ms, struct event sample) {
    sample.type = EVENT_PROC_SAMPLE;
    story.now_ms[GAME] += from_ms;
    story_event(&story, GAME, ms, sample);
    story.now_ms[GAME] -= from_ms;
}

static inline void assert_excess(const struct hitch *hitch, double ms) {
    assert_in_range(hitch->cause->excess_ns, story_ns(ms - 0.5), story_ns(ms + 0.5));
}
