#include "analysis/stream_causes.h"

/* So many hitches show an excess of a tenth of a sample, and more would only take memory. */
enum { MAX_POOLED_HITCHES = 256 };

struct closing {
    struct stream_causes *causes;
    struct stream_report *report;
};

static void add_for_now(void *groups, const struct pooled_hitch *pooled) {
    uint32_t group = groups_add(groups, &pooled->cause, pooled->frame_number, pooled->lost_ns);
    groups_add_followers(groups, group, pooled->followers);
}

static void add_for_good(void *context, const struct pooled_hitch *pooled) {
    const struct closing *closing = context;
    struct waiting_hitch *waiting = &closing->causes->waiting.items[pooled->tag];
    uint32_t group = groups_add(&closing->causes->final_groups, &pooled->cause, pooled->frame_number, pooled->lost_ns);
    groups_add_followers(&closing->causes->final_groups, group, pooled->followers);
    waiting->hitch.frame.followers = pooled->followers;
    waiting->hitch.groups[0] = group;
    waiting->hitch.lost_ns[0] = pooled->lost_ns;
    cause_outlook_add(&closing->causes->outlook, &waiting->hitch);
    if (closing->causes->marks)
        marks_refine_cause(closing->causes->marks, closing->report->id, pooled->frame_number, &pooled->cause);
    if (waiting->listed) {
        struct hitch *listed = &closing->report->hitches.items[waiting->listed - 1];
        *listed->cause = pooled->cause;
        for (size_t index = 0; index <= pooled->followers; index++)
            listed[index].group = group;
    }
}

static void release_latest(struct stream_causes *causes, struct stream_report *report) {
    if (!causes->holds_latest)
        return;
    causes->holds_latest = false;
    add_for_good(&(struct closing){causes, report}, &causes->latest);
    causes->waiting.count--;
}

static void close_pools(struct stream_causes *causes, struct stream_report *report) {
    pools_resolve(&causes->pools, add_for_good, &(struct closing){causes, report});
    pools_clear(&causes->pools);
    causes->waiting.count = 0;
}

void stream_causes_add(struct stream_causes *causes, struct stream_report *report, const struct hitch *hitch,
                       const struct diagnosis *diagnosis, struct walked_frame *frame, const struct baseline *baseline,
                       const struct hitch_context *context) {
    release_latest(causes, report);
    if (causes->pools.hitches == MAX_POOLED_HITCHES)
        close_pools(causes, report);
    joins_learn(&causes->outlook.joins, frame, baseline);
    struct explained_hitch explained = {
        {hitch->number, hitch->start_ns, hitch->end_ns, .lost_ns = hitch_lost_ns(hitch)},
        is_level_load(hitch->class, &diagnosis->first.cause) ? PHASE_LEVEL_LOAD
        : context->in_start_up                               ? PHASE_START_UP
                                                             : PHASE_PLAY,
        context->ops,
        .gains = predict_gains(frame, hitch->class, diagnosis, baseline, &causes->outlook.joins)};
    /* Several causes share the lost time by their excess. */
    double excess_ns = (double)diagnosis->first.cause.excess_ns;
    for (size_t index = 0; index < diagnosis->other_count; index++)
        excess_ns += (double)diagnosis->others[index].excess_ns;
    struct pooled_hitch first = {diagnosis->first.cause, hitch->number, hitch_lost_ns(hitch),
                                 .tag = causes->waiting.count};
    for (size_t index = 0; index < diagnosis->other_count; index++) {
        const struct cause *other = &diagnosis->others[index];
        int64_t share_ns = (int64_t)((double)hitch_lost_ns(hitch) * (double)other->excess_ns / excess_ns);
        explained.groups[1 + index] = groups_add(&causes->final_groups, other, hitch->number, share_ns);
        explained.lost_ns[1 + index] = share_ns;
        first.lost_ns -= share_ns;
    }
    ARRAY_PUSH(causes->waiting, (struct waiting_hitch){explained, report->hitches.count});
    if (causes->marks)
        marks_add_cause(causes->marks,
                        &(struct marked_frame){report->id, .number = hitch->number, .end_ns = hitch->end_ns},
                        &first.cause);
    causes->latest = first;
    causes->holds_latest = !pools_add(&causes->pools, &diagnosis->first, &frame->evidence, first);
    if (!frame->evidence.is_cycle)
        release_latest(causes, report);
    causes->has_news = true;
}

void stream_causes_add_follower(struct stream_causes *causes) {
    if (causes->holds_latest)
        causes->latest.followers++;
    else if (causes->pools.hitches)
        pools_add_follower(&causes->pools);
    causes->has_news = true;
}

void stream_causes_publish(struct stream_causes *causes, struct stream_report *report) {
    if (!causes->has_news)
        return;
    causes->has_news = false;
    report->groups.count = 0;
    ARRAY_EACH (group, causes->final_groups)
        ARRAY_PUSH(report->groups, *group);
    if (causes->holds_latest)
        add_for_now(&report->groups, &causes->latest);
    pools_resolve(&causes->pools, add_for_now, &report->groups);
}

void stream_causes_finish(struct stream_causes *causes, struct stream_report *report) {
    causes->has_news |= causes->pools.hitches > 0 || causes->holds_latest;
    release_latest(causes, report);
    close_pools(causes, report);
    stream_causes_publish(causes, report);
    pools_free(&causes->pools);
    ARRAY_FREE(causes->final_groups);
    ARRAY_FREE(causes->waiting);
}
