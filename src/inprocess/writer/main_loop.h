/* Follows the sleeps of a thread's main loop, so that the recorder can tell a loop that ticked and had nothing to draw
 * from a loop that was held up.
 *
 *     ticks    |work sleep.....|work sleep.....|work present sleep.....|      three sleeps of the loop, all short
 *     a hitch  |work.....................................present sleep.|      long work
 *     a poll   |work nap nap nap nap nap nap nap nap nap present sleep.|      naps elsewhere, which count as work
 *
 * A sleep is known by its call site. The loop's site is the site of the last sleep before most presents, by a majority
 * vote (Boyer-Moore) in which a frame with no sleep votes for no site. */
#pragma once

#include "wire/records.h"

struct jd_main_loop {
    uintptr_t site;      /* of the loop's sleep; 0 if the loop has none */
    uintptr_t last_site; /* of the last sleep since the last present; 0 if there was none */
    uint32_t votes;
    uint32_t sleeps;      /* at `site` since the last present, as are the longest two */
    uint64_t awake_ticks; /* when the last such sleep or present ended */
    uint64_t longest_sleep_ticks, longest_work_ticks;
};

/* Whether a sleep at the site would begin a second tick, or a later one, with no present. */
static inline bool jd_main_loop_skips_present(const struct jd_main_loop *loop, uintptr_t site) {
    return loop->sleeps && site == loop->site;
}

void jd_main_loop_add_sleep(struct jd_main_loop *loop, uintptr_t site, uint64_t start_ticks, uint64_t end_ticks);

/* Returns what the loop did since the present before. */
struct jd_loop_sleeps jd_main_loop_add_present(struct jd_main_loop *loop, uint64_t ticks);
