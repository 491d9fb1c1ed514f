/* The causes of one stream's hitches, in groups. Those of pooled hitches may change until their pool is closed. */
#pragma once

#include "analysis/cause/diagnosis.h"
#include "analysis/cause/pool.h"
#include "analysis/cause_outlook.h"

/* A hitch whose first cause is in a pool. */
struct waiting_hitch {
    struct explained_hitch hitch;
    size_t listed; /* 1 + its index in the report, or 0 */
};

/* A zeroed one is empty. */
struct stream_causes {
    struct marks *marks; /* that are told of each cause; may be null */
    struct pools pools;
    group_array final_groups; /* without the pooled hitches */
    bool has_news;            /* since the groups were last published */
    ARRAY(struct waiting_hitch) waiting;
    /* The last hitch with a cause of its own. A cycle that is not pooled is held here, since followers may come. */
    struct pooled_hitch latest;
    bool holds_latest;
    struct cause_outlook outlook; /* it outlasts stream_causes_finish */
};

/* What was known of a hitch when it got its verdict. */
struct hitch_context {
    bool in_start_up;
    struct op_names ops;
};

/* Counts the causes of a hitch. If the report lists hitches, this one must be its last, and the report's copy gets its
 * group and any better cause later. */
void stream_causes_add(struct stream_causes *causes, struct stream_report *report, const struct hitch *hitch,
                       const struct diagnosis *diagnosis, struct walked_frame *frame, const struct baseline *baseline,
                       const struct hitch_context *context);

/* Counts a cycle that was late only because the hitch before it was. */
void stream_causes_add_follower(struct stream_causes *causes);

/* Brings the report's groups up to date. */
void stream_causes_publish(struct stream_causes *causes, struct stream_report *report);

/* The stream has no more hitches: publishes the groups for the last time, and frees the rest. */
void stream_causes_finish(struct stream_causes *causes, struct stream_report *report);
