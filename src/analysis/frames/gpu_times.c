#include "analysis/frames/gpu_times.h"

#include "base/search.h"
#include "base/units.h"

enum { LEAST_DROPPED = 256, MAX_FRAMES = 1 << 18 };

/* The index of the first frame that ends at or after the time, or the count. */
static size_t first_from(const struct gpu_times *times, int64_t time_ns) {
    return PARTITION_POINT(at, times->frames.count, times->frames.items[at].present_ns < time_ns);
}

bool gpu_times_add(struct gpu_times *times, struct gpu_time time, int64_t needed_from_ns) {
    size_t count = times->frames.count;
    if (count && time.present_ns <= ARRAY_LAST(times->frames).present_ns)
        return false;
    if (count >= 2 * LEAST_DROPPED &&
        (count >= MAX_FRAMES || times->frames.items[count / 2].present_ns < needed_from_ns))
        ARRAY_REMOVE(times->frames, 0, count / 2);
    time.busy_ns = max_ns(time.busy_ns, 1);
    ARRAY_PUSH(times->frames, time);
    return true;
}

int64_t gpu_times_busy_ns(const struct gpu_times *times, int64_t present_ns) {
    size_t index = first_from(times, present_ns);
    bool is_known = index < times->frames.count && times->frames.items[index].present_ns == present_ns;
    return is_known ? times->frames.items[index].busy_ns : 0;
}

int64_t gpu_times_next_present(const struct gpu_times *times, int64_t time_ns) {
    size_t index = first_from(times, time_ns);
    return index < times->frames.count ? times->frames.items[index].present_ns : 0;
}

void gpu_times_learn(struct gpu_times *times, int64_t present_ns) {
    int64_t busy_ns = gpu_times_busy_ns(times, present_ns);
    if (busy_ns)
        times->on_time_ns[times->on_time_count++ % GPU_USUAL_FRAMES] = busy_ns;
}

static int rising(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

struct gpu_figures gpu_times_figures(const struct gpu_times *times, int64_t present_ns) {
    struct gpu_figures figures = {gpu_times_busy_ns(times, present_ns), 0};
    size_t count = times->on_time_count < GPU_USUAL_FRAMES ? (size_t)times->on_time_count : GPU_USUAL_FRAMES;
    if (figures.busy_ns && count) {
        int64_t sorted[GPU_USUAL_FRAMES];
        memcpy(sorted, times->on_time_ns, sizeof sorted);
        qsort(sorted, count, sizeof *sorted, rising);
        figures.usual_ns = sorted[count / 2];
    }
    return figures;
}

struct gpu_figures gpu_times_blame(struct gpu_times *times, int64_t present_ns, int64_t lost_ns, int64_t expected_ns) {
    enum { MOST_QUEUED_FRAMES = 3 };
    size_t end = first_from(times, present_ns + 1);
    int64_t earliest_ns = present_ns - lost_ns - (MOST_QUEUED_FRAMES + 2) * min_ns(expected_ns, SECOND);
    const struct gpu_time *longest = NULL;
    for (size_t back = 1; back <= end && back <= MOST_QUEUED_FRAMES + 1; back++) {
        const struct gpu_time *time = &times->frames.items[end - back];
        if (time->present_ns > max_ns(times->blamed_ns, earliest_ns) && (!longest || time->busy_ns > longest->busy_ns))
            longest = time;
    }
    struct gpu_figures figures = longest ? gpu_times_figures(times, longest->present_ns) : (struct gpu_figures){0};
    if (!longest || !figures.usual_ns || figures.busy_ns <= expected_ns ||
        figures.busy_ns - figures.usual_ns < lost_ns / 2)
        return (struct gpu_figures){0};
    times->blamed_ns = longest->present_ns;
    return figures;
}
