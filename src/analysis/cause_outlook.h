/* What is known of a stream's causes only once all its hitches are in: when each came, whether that was in loading or
 * in play, what fixing it would bring, and whether it has a pattern. */
#pragma once

#include "analysis/cause/loading.h"
#include "analysis/findings/occurrences.h"
#include "analysis/report.h"

/* One hitch, with its causes in the order of its diagnosis. */
struct explained_hitch {
    struct occurrence frame; /* with the whole of its lost time */
    enum phase phase;
    struct op_names ops;
    uint32_t groups[MAX_CAUSES]; /* their ids, or 0 */
    int64_t lost_ns[MAX_CAUSES];
    struct gains gains;
};

/* A zeroed one is empty. */
struct cause_outlook {
    struct start_up start_up;
    struct joins joins;
    struct gain_table gains;
    ARRAY(struct occurrences) occurrences; /* by the group's id, less 1 */
    struct occurrences all_hitches;        /* whatever their causes, and in a log too */
};

/* Hitches may come out of order. */
void cause_outlook_add(struct cause_outlook *outlook, const struct explained_hitch *hitch);

/* Completes the stream's groups, and ranks them. */
void cause_outlook_finish(struct cause_outlook *outlook, struct stream_report *stream);

/* Adds the findings `periodic` and `onset` to the stream's others. The stream's timed frames lie between the two times.
 */
void find_patterns(struct cause_outlook *outlook, struct stream_report *stream, int64_t from_ns, int64_t until_ns,
                   finding_array *findings);

void cause_outlook_free(struct cause_outlook *outlook);
