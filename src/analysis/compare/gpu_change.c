#include "analysis/compare/gpu_change.h"

#include "base/memory.h"

void gpu_series_add(void *context, const struct stream_report *stream, int64_t busy_ns) {
    struct gpu_series *all = context;
    struct series *series = map_get_pointer(&all->by_stream, stream->id);
    if (!series) {
        series = allocate(sizeof *series);
        map_put_pointer(&all->by_stream, stream->id, series);
    }
    series_add(series, &(struct frame){.present.time_ns = busy_ns, .class = FRAME_ON_TIME});
}

void gpu_series_free(struct gpu_series *series) {
    MAP_EACH (entry, series->by_stream) {
        series_free(map_entry_pointer(entry));
        free(map_entry_pointer(entry));
    }
    map_free(&series->by_stream);
}

struct gpu_change compare_gpu_times(const struct gpu_series *old, uint32_t old_stream, const struct gpu_series *new,
                                    uint32_t new_stream) {
    const struct series *series[RUNS] = {map_get_pointer(&old->by_stream, old_stream),
                                         map_get_pointer(&new->by_stream, new_stream)};
    struct metric metrics[METRICS] = {0};
    if (series[RUN_OLD] && series[RUN_NEW])
        compare_series(series, 1, metrics);
    return (struct gpu_change){metrics[METRIC_P50], metrics[METRIC_P99]};
}
