/* The stats file's content, as docs/services.md describes it. */
#pragma once

#include "ui/text/json.h"

enum { STATS_VERSION = 1 };

/* What the file says besides the report's figures. */
struct stats_heading {
    uint32_t pid;
    double started, updated; /* Unix seconds */
    int64_t every_ns;
    bool ended;
    const char *pi_model; /* null on other machines */
};

/* `report` is from an analysis with `summary_only`, and need not be finished. */
json_t *stats_json(const struct report *report, const struct stats_heading *heading);
