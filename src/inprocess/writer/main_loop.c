#include "inprocess/writer/main_loop.h"

#include "inprocess/writer/thread.h"

enum { MAX_VOTES = 16 };

static void keep_longest(uint64_t *longest_ticks, uint64_t start_ticks, uint64_t end_ticks) {
    if (end_ticks > start_ticks && end_ticks - start_ticks > *longest_ticks)
        *longest_ticks = end_ticks - start_ticks;
}

void jd_main_loop_add_sleep(struct jd_main_loop *loop, uintptr_t site, uint64_t start_ticks, uint64_t end_ticks) {
    loop->last_site = site;
    if (!loop->votes && !loop->sleeps)
        loop->site = site;
    if (site != loop->site)
        return;
    keep_longest(&loop->longest_work_ticks, loop->awake_ticks, start_ticks);
    keep_longest(&loop->longest_sleep_ticks, start_ticks, end_ticks);
    loop->awake_ticks = end_ticks;
    loop->sleeps += loop->sleeps < UINT8_MAX;
}

static uint8_t whole_ms(uint64_t ticks) {
    uint64_t ms = ticks / (jd_ticks_per_ms() + 1);
    return ms < UINT8_MAX ? (uint8_t)ms : UINT8_MAX;
}

struct jd_loop_sleeps jd_main_loop_add_present(struct jd_main_loop *loop, uint64_t ticks) {
    struct jd_loop_sleeps sleeps = {0};
    if (loop->sleeps) {
        keep_longest(&loop->longest_work_ticks, loop->awake_ticks, ticks);
        sleeps = (struct jd_loop_sleeps){.count = (uint8_t)loop->sleeps,
                                         .longest_ms = whole_ms(loop->longest_sleep_ticks),
                                         .longest_work_ms = whole_ms(loop->longest_work_ticks)};
    }
    uintptr_t site = loop->votes ? loop->site : loop->last_site;
    uint32_t votes = loop->last_site != site ? loop->votes - 1 : loop->votes + (loop->votes < MAX_VOTES);
    *loop = (struct jd_main_loop){.site = site, .votes = votes, .awake_ticks = ticks};
    return sleeps;
}
