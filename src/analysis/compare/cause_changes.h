/* Which causes are new, gone or grown. Two runs share no catalog and no addresses, so causes are matched by name. */
#pragma once

#include "analysis/compare/metrics.h"
#include "analysis/report.h"

enum cause_status { CAUSE_NEW, CAUSE_GROWN, CAUSE_GONE, CAUSE_KEPT };

struct cause_change {
    enum cause_status status;
    const struct cause *cause; /* the new run's, if it has it */
    struct call_site site;     /* of `cause` */
    bool has_other_contenders; /* than the one that took the CPU in `cause` */
    uint64_t frames[RUNS];
    int64_t lost_ns[RUNS];
};

typedef ARRAY(struct cause_change) cause_changes;

/* In the order of the statuses, and then of time lost. `burstiness` is that of the late frames. */
cause_changes compare_causes(const struct stream_report *const streams[RUNS], double burstiness);

/* The one that counts this cause of a run, or null. */
struct cause_change *find_cause_change(const cause_changes *changes, const struct cause *cause, enum run run);

/* Its cause, less what is not true of all the frames that it counts. */
struct cause cause_change_example(const struct cause_change *change);
