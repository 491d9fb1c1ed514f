#include "analysis/stream_pace.h"

#include <math.h>

/* A GPU that is busy for this much of the time has none to spare. */
static const double SATURATED = 0.9;

enum { LEAST_FRAMES = 8 };

static double gpu_share_of(const struct stream_report *stream) {
    double interval_ns = distribution_percentile_ns(&stream->totals.distributions[MEASURE_INTERVAL], 50);
    if (stream->totals.gpu.count >= LEAST_FRAMES && interval_ns > 0)
        return fmin(distribution_percentile_ns(&stream->totals.gpu, 50) / interval_ns, 1);
    return stream->gpu_usage.known & GPU_USAGE_BUSY ? gpu_usage_share(&stream->gpu_usage, stream->gpu_usage.busy_ns)
                                                    : 0;
}

/* A steady load on the GPU can give a steady rate too, but hardly the display's rate or a whole fraction of it. */
static bool keeps_displays_rate(const struct stream_report *stream) {
    double display_hz = stream->screen.display.refresh_hz;
    if (stream->rate.pacing != PACING_FIXED || !(stream->rate.refresh_hz > 0))
        return false;
    double refreshes = (display_hz > 0       ? display_hz
                        : stream->rate.given ? stream->rate.refresh_hz
                                             : 0) /
                       stream->rate.refresh_hz;
    return refreshes > 0.5 && fabs(refreshes / round(refreshes) - 1) < 0.01;
}

static enum bottleneck behind_driver(const struct stream_report *stream, double gpu_share) {
    const struct gpu_usage *usage = &stream->gpu_usage;
    double others_share = usage->read_ns ? gpu_usage_share(usage, usage->others_ns) : 0;
    if (gpu_share + others_share >= SATURATED)
        return BOTTLENECK_GPU;
    return stream->totals.gpu.count || keeps_displays_rate(stream) ? BOTTLENECK_DISPLAY : BOTTLENECK_DRIVER;
}

struct stream_pace stream_pace_of(const struct stream_report *stream) {
    struct stream_pace pace = {.gpu_share = gpu_share_of(stream)};
    if (jd_stream_kind_of(stream->source) != JD_STREAM_PICTURE || stream->rate.pacing == PACING_SAMPLED)
        return pace;
    /* A log has no paths. */
    if (stream->bottlenecks.frames < LEAST_FRAMES)
        return pace.gpu_share >= SATURATED ? (struct stream_pace){BOTTLENECK_GPU, 1, pace.gpu_share} : pace;
    int64_t ns[BOTTLENECKS] = {0}, total_ns = 0;
    for (enum bottleneck each = 0; each < BOTTLENECKS; each++) {
        ns[each == BOTTLENECK_DRIVER ? behind_driver(stream, pace.gpu_share) : each] += stream->bottlenecks.ns[each];
        total_ns += stream->bottlenecks.ns[each];
    }
    for (enum bottleneck each = BOTTLENECK_CPU; each < BOTTLENECKS; each++)
        if (ns[each] > total_ns / 2)
            return (struct stream_pace){each, (double)ns[each] / (double)total_ns, pace.gpu_share};
    return pace;
}
