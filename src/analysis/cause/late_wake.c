#include "analysis/cause/late_wake.h"

/* A lock, another thread, a pause or a busy CPU says more than that the thread woke late. */
static bool says_no_more(const struct cause *cause) {
    bool is_plain_wait = cause->kind == KIND_UNKNOWN || cause->kind == KIND_IO || cause->kind == KIND_SLEEP ||
                         cause->kind == KIND_OVERSLEEP || cause->kind == KIND_TIMEOUT;
    return is_plain_wait && !cause->via_count && jd_wait_class_of(cause->wait) != JD_ENDED_BY_UNLOCK;
}

void blame_late_wake(struct diagnosis *diagnosis, const struct walked_frame *frame) {
    const struct frame_evidence *evidence = &frame->evidence;
    int64_t rest_ns = evidence->end_ns - evidence->start_ns - evidence->wake_ns;
    const struct cause *found = &diagnosis->first.cause;
    bool is_the_excess = evidence->wake_ns >= found->excess_ns / 4 * 3 &&
                         (rest_ns <= evidence->expected_ns || found->kind == KIND_OVERSLEEP);
    bool is_enough = is_the_excess || evidence->wake_ns > rest_ns;
    if (!evidence->wake_ns || !is_enough || !says_no_more(found))
        return;
    ARRAY_FREE(diagnosis->first.stacks);
    diagnosis->excesses[0] = (struct cause_excess){0};
    diagnosis->first = (struct candidate){.cause = {KIND_OVERSLEEP, .excess_ns = evidence->wake_ns, .woke_late = true,
                                                    .thread_group = thread_group_in(frame, evidence->presenter)}};
}
