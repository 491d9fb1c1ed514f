/* The flags that `judder soak` and `judder report` grade by. */
#pragma once

#include "analysis/compare/grade.h"
#include "ui/cli/command.h"

// clang-format off
#define LIMIT_FLAGS(limits)                                                                                            \
    {"max-late-pct", 0, VALUE_NUMBER, &(limits).max_late_pct, "PERCENT",                                               \
     "fail if over this share of frames is late, or early (0.1)", 0, 100},                                                \
    {"max-freezes", 0, VALUE_COUNT, &(limits).max_freezes, "N",                                                        \
     "fail on more freezes, gaps and hangs than this (no limit)", 0, 1e18},                                            \
    {"max-past-due-pct", 0, VALUE_NUMBER, &(limits).video.max_past_due_pct, "PERCENT",                                 \
     "fail if over this share of video frames is past due (no limit)", 0, 100},                        \
    {"max-dropped-pct", 0, VALUE_NUMBER, &(limits).video.max_dropped_pct, "PERCENT",                                   \
     "fail if over this share of video frames is dropped (no limit)", 0, 100},                                     \
    {"allow-unsteady", 0, VALUE_NONE, &(limits).allow_unsteady,                                                        \
     .help = "give a verdict even if the rate changed or was never steady"}

#define SCREEN_LIMIT_FLAGS(limits)                                                                                     \
    {"max-repeated-pct", 0, VALUE_NUMBER, &(limits).most[LIMIT_REPEATED], "PERCENT",                                   \
     "fail if over this share of refreshes shows no new picture", 0, 100},                                                 \
    {"max-discarded-pct", 0, VALUE_NUMBER, &(limits).most[LIMIT_DISCARDED], "PERCENT",                                 \
     "fail if over this share of pictures is never shown", 0, 100},                                                       \
    {"max-holdups", 0, VALUE_NUMBER, &(limits).most[LIMIT_HOLDUPS], "N",                                               \
     "fail if more pictures than this are held up after their presents", 0, 1e15}
// clang-format on

static inline enum exit_status status_of_grade(enum grade grade) {
    return grade == GRADE_PASSED ? EXIT_DONE : grade_is_verdict(grade) ? EXIT_GATE_FAILED : EXIT_TROUBLE;
}
