#include "show.h"

#include "base/units.h"
#include "testing.h"

double show_random(struct show *show, double low, double high) {
    return low + (high - low) * (double)(random_next(&show->seed) >> 11) * 0x1p-53;
}

static struct present *add_present(struct show *show) {
    int64_t time_ns = (int64_t)(show->now_ns + show_random(show, 0, show->jitter_ns));
    ARRAY_PUSH(show->presents,
               (struct present){.time_ns = time_ns, .hold = show->hold ? show->hold : 1, .moving = true});
    return &ARRAY_LAST(show->presents);
}

struct present *show_after(struct show *show, double interval_ns) {
    if (show->presents.count == 0)
        add_present(show);
    show->now_ns += interval_ns;
    return add_present(show);
}

void show_smooth(struct show *show, double hz, double seconds) {
    double hold = show->hold ? show->hold : 1;
    for (int i = 0; i < (int)(seconds * hz / hold); i++)
        show_after(show, hold * SECOND / hz);
}

static void keep_frame(void *context, const struct frame *frame) {
    struct show *show = context;
    totals_add(&show->totals, frame);
    ARRAY_PUSH(show->frames, *frame);
    ARRAY_LAST(show->frames).present.ops = NULL;
    ARRAY_PUSH(show->delays_ns, show->clock_ns - frame->present.time_ns);
}

void show_judge(struct show *show, int64_t tick_ns) {
    show->frames.count = show->delays_ns.count = 0;
    totals_free(&show->totals);
    struct judge *judge = judge_new(keep_frame, show);
    judge_set_refresh(judge, show->given_hz);
    judge_set_source(judge, show->source);
    judge_set_no_vsync(judge, show->has_no_vsync);
    for (size_t i = 0; i < show->presents.count; i++) {
        /* The judge may not keep pointers into a present. */
        struct present present = show->presents.items[i];
        struct op ops[PRESENT_MAX_OPS];
        if (present.op_count)
            present.ops = memcpy(ops, present.ops, present.op_count * sizeof *ops);
        show->clock_ns = present.time_ns;
        judge_add(judge, &present);
        explicit_bzero(ops, sizeof ops);

        int64_t until_ns = present.time_ns + 6 * SECOND;
        if (i + 1 < show->presents.count)
            until_ns = min_ns(until_ns, show->presents.items[i + 1].time_ns);
        while (tick_ns > 0 && show->clock_ns < until_ns) {
            show->clock_ns = min_ns(show->clock_ns + tick_ns, until_ns);
            judge_advance(judge, show->clock_ns);
        }
    }
    judge_finish(judge);
    show->rate = *judge_rate(judge);
    judge_free(judge);
}

void show_free(struct show *show) {
    ARRAY_FREE(show->presents);
    ARRAY_FREE(show->frames);
    ARRAY_FREE(show->delays_ns);
    totals_free(&show->totals);
}
