/* The figures that the report, the stats file and soak have in common, as JSON. */
#pragma once

#include "analysis/compare/grade.h"
#include "ui/text/json_value.h"

/* The shares, freezes an hour, the ops and video timing, as members for a larger object. */
json_t *shares_json(const struct trial *trial);

/* The percentiles and the lows, likewise. */
json_t *timing_json(const struct totals *totals, enum pacing pacing);

json_t *pauses_json(const struct pause_totals *pauses, int64_t long_pause_ns);

/* A value that is spelt as a JSON number or boolean becomes one. */
json_t *facts_json(const struct report *report);
