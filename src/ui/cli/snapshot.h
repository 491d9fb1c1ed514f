/* One reading of a stats file, judder's or LEDMatrix's own, and the difference between two. */
#pragma once

#include "analysis/compare/grade.h"
#include "base/error.h"
#include "ui/text/json.h"

/* A zeroed snapshot is empty. */
struct snapshot {
    json_t *root;
    double pid;
    double started, updated; /* Unix seconds */
    double every_seconds;
    bool ended;
};

/* Replaces `snapshot`, or leaves it as it was and fails. */
bool snapshot_read(struct snapshot *snapshot, const char *path, struct error *error);
struct snapshot snapshot_copy(const struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);

/* What happened between two snapshots of one run. The struct points into the later snapshot, and must not be moved. */
struct difference {
    json_t *totals_json, *histograms, *pauses; /* as in the file, less the maxima, which cannot be subtracted */
    struct totals totals;
    uint64_t overruns; /* of all cycles, graded or not */
    struct trial trial;
};

/* Returns false if a counter fell. The difference must be freed either way. */
bool difference_between(struct difference *difference, const struct snapshot *earlier, const struct snapshot *later);
void difference_free(struct difference *difference);
