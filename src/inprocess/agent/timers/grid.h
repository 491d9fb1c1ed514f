/* Goal: tell a thread that wakes on a steady grid from one that merely sleeps again and again.
 *
 * Method: on a grid, the steps between due times stay the same, and each sleep is as long as the work has left. In a
 * plain sleeping loop it is the other way round. Each wake-up votes by which of the two changed more. Steps that are
 * equal to the nanosecond need no such test. Once steady, a loop may skip periods, start afresh and change its period.
 *
 *     grid      |work.........|work--------..|work--.......|      steps equal, sleeps differ
 *     no grid   |work......|work--------......|work--......|      sleeps equal, steps differ
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one has seen nothing. */
struct jd_grid {
    int64_t due_ns, step_ns, asked_ns; /* of the last wake-up */
    int64_t period_ns;
    int votes, exact_votes, misses, repeats;
    bool is_steady;
};

enum jd_grid_verdict {
    JD_GRID_NONE,     /* whatever came before was no grid, or is over */
    JD_GRID_POSSIBLE, /* these two are tentative */
    JD_GRID_LIKELY,
    JD_GRID_STEADY,
    JD_GRID_SHIFTED, /* steady, but this wake-up was due between two points */
};

struct jd_wake_up {
    int64_t due_ns;       /* on any clock */
    int64_t asked_ns;     /* from the start of the wait to then */
    bool follows_overrun; /* the loop may therefore have skipped periods */
};

enum jd_grid_verdict jd_grid_add(struct jd_grid *grid, const struct jd_wake_up *wake_up, int64_t longest_period_ns);
