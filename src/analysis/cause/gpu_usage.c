#include "analysis/cause/gpu_usage.h"

#include "base/units.h"

enum { MAX_RIVALS = 64, MAX_RECENT = 256 };

static void add_time(int64_t *sum_ns, int64_t ns) {
    *sum_ns = min_ns(*sum_ns + ns, TIME_MAX);
}

static void add_rival(struct gpu_usage *usage, const struct gpu_usage_entry *reading) {
    ARRAY_EACH (rival, usage->rivals) {
        if (rival->name == reading->other) {
            add_time(&rival->busy_ns, reading->other_busy_ns);
            rival->pid = rival->pid == reading->other_pid ? rival->pid : 0;
            return;
        }
    }
    if (usage->rivals.count < MAX_RIVALS)
        ARRAY_PUSH(usage->rivals, (struct gpu_rival){reading->other, reading->other_pid, reading->other_busy_ns});
}

void gpu_usage_add(struct gpu_usage *usage, const struct entry *entry) {
    struct gpu_usage_entry reading = entry->gpu_usage;
    int64_t length_ns = entry->time_ns - reading.since_ns;
    if (length_ns <= 0)
        return;
    reading.busy_ns = min_ns(reading.busy_ns, length_ns);
    reading.other_busy_ns = min_ns(reading.other_busy_ns, length_ns);
    usage->known |= reading.known;
    add_time(&usage->read_ns, length_ns);
    add_time(&usage->busy_ns, reading.busy_ns);
    add_time(&usage->others_ns, reading.other_busy_ns);
    usage->evicted_bytes = add_bytes(usage->evicted_bytes, reading.evicted_bytes);
    if (reading.memory_bytes > usage->most_memory_bytes)
        usage->most_memory_bytes = reading.memory_bytes;
    if (reading.other)
        add_rival(usage, &reading);
    if (usage->recent.count == MAX_RECENT)
        ARRAY_REMOVE(usage->recent, 0, MAX_RECENT / 2);
    ARRAY_PUSH(usage->recent, (struct gpu_usage_reading){entry->time_ns, reading});
}

void gpu_usage_free(struct gpu_usage *usage) {
    ARRAY_FREE(usage->rivals);
    ARRAY_FREE(usage->recent);
}

const struct gpu_rival *gpu_usage_main_rival(const struct gpu_usage *usage) {
    const struct gpu_rival *main = NULL;
    ARRAY_EACH (rival, usage->rivals)
        main = !main || rival->busy_ns > main->busy_ns ? rival : main;
    return main && main->busy_ns >= usage->read_ns / 20 ? main : NULL;
}

/* A compositor always takes its share. So another process is named only if it took the GPU for half of the time, or
 * for enough longer than others usually do to explain half of the excess. */
static bool took_enough(const struct gpu_usage *usage, const struct gpu_usage_reading *reading, int64_t excess_ns) {
    int64_t length_ns = reading->end_ns - reading->usage.since_ns, busy_ns = reading->usage.other_busy_ns;
    double usual_ns = gpu_usage_share(usage, usage->others_ns) * (double)length_ns;
    return busy_ns >= length_ns / 2 ||
           ((double)busy_ns >= 2 * usual_ns && (double)busy_ns - usual_ns >= (double)excess_ns / 2);
}

void gpu_usage_describe(const struct gpu_usage *usage, struct cause *cause, int64_t start_ns, int64_t end_ns) {
    int64_t most_ns = 0;
    if (cause->kind != KIND_GPU && (cause->kind != KIND_PRESENT || cause->outsider.kind))
        return;
    ARRAY_EACH (reading, usage->recent) {
        if (reading->end_ns <= start_ns || reading->usage.since_ns >= end_ns)
            continue;
        if (reading->usage.evicted_bytes >= GPU_LEAST_EVICTED_BYTES)
            cause->evicted_bytes = add_bytes(cause->evicted_bytes, reading->usage.evicted_bytes);
        if (reading->usage.other && reading->usage.other_busy_ns > most_ns &&
            took_enough(usage, reading, cause->excess_ns)) {
            most_ns = reading->usage.other_busy_ns;
            cause->gpu_rival =
                (struct outsider){OUTSIDER_PROCESS, .id = reading->usage.other_pid, reading->usage.other};
        }
    }
}
