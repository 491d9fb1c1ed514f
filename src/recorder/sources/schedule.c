#include "recorder/sources/schedule.h"

#include <time.h>

#include "base/units.h"
#include "recorder/launch/bell.h"
#include "recorder/sources/shared/source.h"

/* How long a routine round may wait for a frame to fall due. */
static const int64_t ROUTINE_SLACK_NS = 250 * MILLISECOND;
/* A round that is due this soon is made now, which saves a wake-up. */
static const int64_t EARLY_ROUND_NS = 8 * MILLISECOND;
/* However often the bell rings, rounds are this far apart. */
static const int64_t SHORTEST_SLEEP_NS = 500 * MICROSECOND;

bool schedule_begin_round(struct schedule *schedule, int64_t now_ns) {
    struct jd_bell rung = bell_read(schedule->bell);
    bool has_rung = rung.any != schedule->rung.any;
    schedule->is_often_rung = has_rung && now_ns - schedule->round_ns < 2 * BRISK_ROUND_NS;
    schedule->rung = rung;
    schedule->round_ns = now_ns;
    return has_rung;
}

static int64_t first_frame_due_ns(const struct schedule *schedule) {
    int64_t due_ns = TIME_MAX;
    ARRAY_EACH (process, schedule->followed)
        due_ns = min_ns(due_ns, (*process)->next_frame.due_ns);
    return due_ns;
}

/* Returns whether the process is known to be on time. A collector that overslept may have missed a late frame. */
static bool follow_presents(struct live_process *process, const struct tick_clock *clock, int64_t now_ns) {
    struct next_frame *next = &process->next_frame;
    if (now_ns - next->due_ns > next->allowed_ns / 2)
        return false;
    uint32_t present_time = SHARED_LOAD(jd_extension_of(process->view.memory)->present_time);
    uint32_t age = (uint32_t)(tick_clock_ticks(clock) >> JD_PRESENT_TIME_SHIFT) - present_time;
    int64_t age_ns = (int64_t)((double)((uint64_t)age << JD_PRESENT_TIME_SHIFT) * clock->ns_per_tick);
    if (present_time != next->present_time)
        next->due_ns = max_ns(next->due_ns, now_ns - age_ns + next->allowed_ns);
    next->present_time = present_time;
    return now_ns < next->due_ns;
}

static bool needs_round(struct schedule *schedule, const struct tick_clock *clock, int64_t now_ns) {
    struct jd_bell rung = bell_read(schedule->bell);
    bool is_needed = now_ns >= schedule->due_ns - EARLY_ROUND_NS || now_ns >= schedule->routine_ns ||
                     rung.any != schedule->rung.any || rung.urgent != schedule->rung.urgent;
    ARRAY_EACH (process, schedule->followed)
        is_needed = is_needed || !follow_presents(*process, clock, now_ns);
    return is_needed;
}

int64_t schedule_sleep(struct schedule *schedule, const struct tick_clock *clock) {
    struct jd_bell *bell = schedule->bell;
    if (schedule->is_often_rung)
        schedule->due_ns = min_ns(schedule->due_ns, schedule->round_ns + BRISK_ROUND_NS);
    for (int64_t now_ns = monotonic_ns();;) {
        int64_t wake_ns = min_ns(schedule->due_ns, first_frame_due_ns(schedule));
        wake_ns = wake_ns - schedule->routine_ns > ROUTINE_SLACK_NS ? schedule->routine_ns : wake_ns;
        if (wake_ns - now_ns <= BRISK_ROUND_NS + MILLISECOND)
            bell_wait(&bell->urgent, schedule->rung.urgent, wake_ns);
        else
            bell_wait(&bell->any, schedule->rung.any, wake_ns);
        now_ns = monotonic_ns();
        bool is_needed = needs_round(schedule, clock, now_ns);
        /* A wait that ends early for no reason may do so every time. */
        int64_t rest_ns = min_ns(wake_ns, (is_needed ? schedule->round_ns : now_ns) + SHORTEST_SLEEP_NS) - now_ns;
        if (rest_ns > 0)
            nanosleep(&(struct timespec){0, rest_ns}, NULL);
        if (is_needed)
            return max_ns(now_ns - wake_ns, 0);
    }
}
