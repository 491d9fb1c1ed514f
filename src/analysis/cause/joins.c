#include "analysis/cause/joins.h"

#include "base/units.h"

static size_t index_of(const struct joins *joins, uint64_t role) {
    size_t index = 0;
    while (index < joins->count && joins->all[index].role != role)
        index++;
    return index;
}

const struct join *joins_find(const struct joins *joins, const struct walked_frame *frame, uint64_t thread) {
    size_t index = index_of(joins, role_in(frame, thread));
    return index < joins->count ? &joins->all[index] : NULL;
}

static bool is_idle(const struct state_interval *interval, uint64_t presenter) {
    bool awaits_job = wait_is_on_thread(interval->wait) && !wait_is_on_lock(interval->wait) &&
                      (!interval->wake.thread || interval->wake.thread == presenter);
    return awaits_job || interval->kind == KIND_UNKNOWN;
}

int64_t job_end_ns(struct walked_frame *frame, uint64_t thread, int64_t frame_start_ns) {
    uint64_t presenter = frame->evidence.presenter;
    int64_t end_ns = 0;
    ARRAY_EACH (interval, *wait_graph_intervals(&frame->graph, thread)) {
        bool begins_job = interval->wake.thread == presenter && interval->wake.time_ns >= frame_start_ns &&
                          !interval->wake.only_during_wait;
        if (end_ns && is_idle(interval, presenter))
            break;
        if (end_ns || begins_job)
            end_ns = interval->end_ns;
    }
    return end_ns;
}

/* The path runs backwards, so the first step that leaves the presenter is its last wait. */
void joins_learn(struct joins *joins, struct walked_frame *frame, const struct baseline *baseline) {
    int64_t tail_ns = 0;
    if (!frame->path.links.count)
        return;
    ARRAY_EACH (step, frame->own_steps) {
        if (step->link == NO_LINK) {
            tail_ns += baseline_is_pacing(baseline, frame, step) ? 0 : step_ns(step);
            continue;
        }
        const struct link *link = &frame->path.links.items[step->link];
        if (link->outer != NO_LINK || link->wait->wake.only_during_wait ||
            !job_end_ns(frame, step->thread, frame->evidence.start_ns))
            return;
        size_t index = index_of(joins, role_in(frame, step->thread));
        if (index < joins->count)
            joins->all[index].tail_ns = min_ns(joins->all[index].tail_ns, tail_ns);
        else if (index < MAX_JOINS)
            joins->all[joins->count++] = (struct join){role_in(frame, step->thread), tail_ns};
        return;
    }
}
