#include "analysis/compare/screen_grade.h"

bool screen_limits_are_set(const struct screen_limits *limits) {
    for (enum screen_limit limit = 0; limit < SCREEN_LIMITS; limit++)
        if (limits->most[limit] >= 0)
            return true;
    return false;
}

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100 * (double)part / (double)whole : -1;
}

/* Negative if it is not known. */
static double measure(const struct screen *screen, enum screen_limit limit) {
    if (limit == LIMIT_REPEATED)
        return percent(screen->repeated, screen->refreshes);
    if (limit == LIMIT_DISCARDED)
        return percent(screen->discarded, screen->shown + screen->discarded);
    return screen->shown ? (double)screen->held.count : -1;
}

struct screen_grade grade_screen(const struct screen *screen, const struct screen_limits *limits) {
    struct screen_grade grade = {.verdict = SCREEN_PASSED};
    for (enum screen_limit limit = 0; limit < SCREEN_LIMITS; limit++) {
        double measured = measure(screen, limit);
        if (limits->most[limit] < 0)
            continue;
        /* The margin keeps a share that is exactly at the limit within it. */
        if (measured > limits->most[limit] * (1 + 1e-12))
            return (struct screen_grade){SCREEN_FAILED, limit, measured};
        if (measured < 0)
            grade = (struct screen_grade){SCREEN_NO_VERDICT, limit, 0};
    }
    return grade;
}
