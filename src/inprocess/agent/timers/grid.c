#include "inprocess/agent/timers/grid.h"

enum { EXACT_NS = 2, TOLERANCE_NS = 20000, SHORTEST_PERIOD_NS = 20000 };
enum { LIKELY_EXACT_VOTES = 2, LIKELY_VOTES = 8, STEADY_VOTES = 16, MOST_MISSES = 16, REPEATS_FOR_NEW_PERIOD = 3 };

static int64_t distance(int64_t a, int64_t b) {
    return a > b ? a - b : b - a;
}

static int64_t tolerance_ns(int64_t period_ns) {
    return period_ns / 8 < TOLERANCE_NS ? period_ns / 8 : TOLERANCE_NS;
}

/* How many whole periods the step is, or 0 if it ends between two points. */
static int64_t periods_in(int64_t step_ns, int64_t period_ns) {
    int64_t count = period_ns && step_ns > 0 ? (step_ns + period_ns / 2) / period_ns : 0;
    return distance(step_ns, count * period_ns) <= tolerance_ns(period_ns) ? count : 0;
}

static enum jd_grid_verdict start_again(struct jd_grid *grid, int64_t period_ns) {
    *grid = (struct jd_grid){.period_ns = period_ns};
    return JD_GRID_NONE;
}

/* `own_period_ns` is the step, if that could be a period, and else 0. */
static enum jd_grid_verdict follow(struct jd_grid *grid, int64_t step_ns, int64_t own_period_ns,
                                   const struct jd_wake_up *wake_up) {
    int64_t periods = periods_in(step_ns, grid->period_ns);
    /* An overrun explains a longer step, but not a sleep of several periods. */
    bool follows_overrun = wake_up->follows_overrun && wake_up->asked_ns <= 2 * grid->period_ns;
    /* A loop that catches up with sleep(0) takes equal steps too, but they are no period. */
    bool has_slept = wake_up->asked_ns >= SHORTEST_PERIOD_NS / 2;
    bool repeats =
        periods != 1 && own_period_ns && has_slept && !follows_overrun && periods_in(step_ns, grid->step_ns) == 1;
    grid->repeats = repeats ? grid->repeats + 1 : 0;
    if (grid->repeats == REPEATS_FOR_NEW_PERIOD)
        grid->period_ns = own_period_ns;
    grid->misses = periods || follows_overrun ? 0 : grid->misses + 1;
    if (grid->misses == MOST_MISSES)
        return start_again(grid, 0);
    return periods ? JD_GRID_STEADY : JD_GRID_SHIFTED;
}

static enum jd_grid_verdict vote(struct jd_grid *grid, int64_t step_ns, int64_t own_period_ns, int64_t asked_ns) {
    int64_t periods = periods_in(step_ns, grid->period_ns);
    int64_t step_change_ns = distance(step_ns, periods * grid->period_ns);
    int64_t sleep_change_ns = distance(asked_ns, grid->asked_ns);
    if (!periods || (!sleep_change_ns && asked_ns > 0 && step_change_ns))
        return start_again(grid, own_period_ns);
    if (step_change_ns <= EXACT_NS) {
        grid->votes++;
        if (grid->exact_votes < LIKELY_EXACT_VOTES)
            grid->exact_votes++;
    } else if (periods == 1) {
        grid->votes += (step_change_ns * 3 < sleep_change_ns) - 2 * (sleep_change_ns * 3 < step_change_ns);
        grid->period_ns += (step_ns - grid->period_ns) / 4;
    }
    if (grid->votes < 0)
        return start_again(grid, own_period_ns);
    grid->is_steady = grid->votes >= STEADY_VOTES;
    if (grid->is_steady)
        return JD_GRID_STEADY;
    return grid->exact_votes == LIKELY_EXACT_VOTES || grid->votes >= LIKELY_VOTES ? JD_GRID_LIKELY : JD_GRID_POSSIBLE;
}

enum jd_grid_verdict jd_grid_add(struct jd_grid *grid, const struct jd_wake_up *wake_up, int64_t longest_period_ns) {
    int64_t step_ns = grid->due_ns ? wake_up->due_ns - grid->due_ns : 0;
    int64_t own_period_ns = step_ns >= SHORTEST_PERIOD_NS && step_ns <= longest_period_ns ? step_ns : 0;
    enum jd_grid_verdict verdict = JD_GRID_NONE;
    if (grid->is_steady) {
        verdict = follow(grid, step_ns, own_period_ns, wake_up);
    } else if (grid->period_ns) {
        verdict = vote(grid, step_ns, own_period_ns, wake_up->asked_ns);
    } else {
        grid->period_ns = own_period_ns;
        verdict = own_period_ns && wake_up->asked_ns != grid->asked_ns ? JD_GRID_POSSIBLE : JD_GRID_NONE;
    }
    grid->due_ns = wake_up->due_ns;
    grid->step_ns = step_ns > 0 ? step_ns : 0;
    grid->asked_ns = wake_up->asked_ns;
    return verdict;
}
