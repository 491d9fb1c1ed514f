/* When the collector wakes, and whether it then needs a round of its sources.
 *
 * The watchdog must know at once when a frame is overdue, so the collector wakes when each frame is due. If the frame
 * has come, that takes one look at the segment and no round. Routine rounds are made in such a wake-up where there is
 * one.
 *
 *     presents   |     |     |     |     |     |     |          late           |     |
 *     wake-ups    R     .     .     .     .     R     .     R R R R R R R R R R R     R       R: a round
 */
#pragma once

#include "recorder/launch/clock.h"
#include "recorder/sources/shared/process.h"
#include "wire/bell.h"

/* What a round leaves for the sleep after it. */
struct schedule {
    struct jd_bell *bell;
    struct jd_bell rung; /* as it was before the round */
    int64_t round_ns;    /* when the round began */
    int64_t due_ns;      /* a source needs a round then */
    int64_t routine_ns;  /* a round is wanted at about that time */
    bool is_often_rung;
    ARRAY(struct live_process *) followed; /* those with a `next_frame` */
};

/* Call before a round. Returns whether the bell has rung since the last. */
bool schedule_begin_round(struct schedule *schedule, int64_t now_ns);

/* Sleeps until a round is needed. Returns by how much it overslept. */
int64_t schedule_sleep(struct schedule *schedule, const struct tick_clock *clock);
