/* Whether what reached the screen is good enough. */
#pragma once

#include "analysis/frames/screen.h"

enum screen_limit { LIMIT_REPEATED, LIMIT_DISCARDED, LIMIT_HOLDUPS, SCREEN_LIMITS };

/* In per cent, or a count of holdups. A negative one is not set. */
struct screen_limits {
    double most[SCREEN_LIMITS];
};

struct screen_grade {
    enum { SCREEN_PASSED, SCREEN_FAILED, SCREEN_NO_VERDICT } verdict;
    enum screen_limit limit; /* that decided, unless it passed */
    double measured;         /* for that limit, if it failed */
};

bool screen_limits_are_set(const struct screen_limits *limits);

/* A failure comes before a figure that is not known. */
struct screen_grade grade_screen(const struct screen *screen, const struct screen_limits *limits);
