/* Whether a stream's GPU times differ between two runs. It explains a change, and is no part of the verdict. */
#pragma once

#include "analysis/compare/metrics.h"
#include "analysis/report.h"

/* By stream id. A zeroed one is empty. */
struct gpu_series {
    struct map by_stream;
};

/* An on_gpu_time of struct analysis_options. */
void gpu_series_add(void *series, const struct stream_report *stream, int64_t busy_ns);
void gpu_series_free(struct gpu_series *series);

/* Each is CHANGE_UNKNOWN unless both runs have enough GPU times. */
struct gpu_change {
    struct metric median, p99;
};

struct gpu_change compare_gpu_times(const struct gpu_series *old, uint32_t old_stream, const struct gpu_series *new,
                                    uint32_t new_stream);
