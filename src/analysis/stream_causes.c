#include "analysis/stream_causes.h"

/* So many hitches show an excess of a tenth of a sample, and more would only take memory. */
enum { MAX_POOLED_HITCHES = 256 };

struct closing {
    group_array *groups;
    struct stream_report *report; /* null while the causes are not final */
};

static void add_to_groups(void *context, const struct pooled_hitch *pooled) {
    const struct closing *closing = context;
    uint32_t group = groups_add(closing->groups, &pooled->cause, pooled->frame_number, pooled->lost_ns);
    if (closing->report && pooled->tag) {
        struct hitch *listed = &closing->report->hitches.items[pooled->tag - 1];
        *listed->cause = pooled->cause;
        listed->group = group;
    }
}

static void close_pools(struct stream_causes *causes, struct stream_report *report) {
    pools_resolve(&causes->pools, add_to_groups, &(struct closing){&causes->final_groups, report});
    pools_clear(&causes->pools);
}

void stream_causes_add(struct stream_causes *causes, struct stream_report *report, const struct hitch *hitch,
                       const struct diagnosis *diagnosis, const struct frame_evidence *evidence) {
    /* Several causes share the lost time by their excess. */
    double excess_ns = (double)diagnosis->first.cause.excess_ns;
    for (size_t index = 0; index < diagnosis->other_count; index++)
        excess_ns += (double)diagnosis->others[index].excess_ns;
    struct pooled_hitch first = {diagnosis->first.cause, hitch->number, hitch_lost_ns(hitch), report->hitches.count};
    for (const struct cause *other = diagnosis->others; other < diagnosis->others + diagnosis->other_count; other++) {
        int64_t share_ns = (int64_t)((double)hitch_lost_ns(hitch) * (double)other->excess_ns / excess_ns);
        groups_add(&causes->final_groups, other, hitch->number, share_ns);
        first.lost_ns -= share_ns;
    }
    if (!pools_add(&causes->pools, &diagnosis->first, evidence, first))
        add_to_groups(&(struct closing){&causes->final_groups, report}, &first);
    if (causes->pools.hitches == MAX_POOLED_HITCHES)
        close_pools(causes, report);
    causes->has_news = true;
}

void stream_causes_publish(struct stream_causes *causes, struct stream_report *report) {
    if (!causes->has_news)
        return;
    causes->has_news = false;
    report->groups.count = 0;
    ARRAY_EACH (group, causes->final_groups)
        ARRAY_PUSH(report->groups, *group);
    pools_resolve(&causes->pools, add_to_groups, &(struct closing){&report->groups, NULL});
}

void stream_causes_finish(struct stream_causes *causes, struct stream_report *report) {
    causes->has_news |= causes->pools.hitches > 0;
    close_pools(causes, report);
    stream_causes_publish(causes, report);
    pools_free(&causes->pools);
    ARRAY_FREE(causes->final_groups);
}
