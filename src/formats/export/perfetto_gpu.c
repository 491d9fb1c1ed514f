#include "formats/export/perfetto_gpu.h"

#include "analysis/graph/gpu_track.h"
#include "base/units.h"

/* The keys of a process's tracks, which must differ from those of its streams and its threads. */
enum gpu_track { TRACK_WORK, TRACK_BUSY, TRACK_OTHERS, TRACK_MEMORY, TRACK_EVICTED, TRACK_FIRST_STREAM };

static uint64_t track_for(struct packets *packets, uint32_t pid, uint64_t key, enum track_kind kind, const char *name,
                          const char *suffix) {
    return child_track(packets, process_track(packets, pid, NULL), hash_mix(GPU_SERIAL, key), kind, name, suffix);
}

static void write_usage(struct packets *packets, uint32_t pid, const struct entry *entry) {
    const struct gpu_usage_entry *usage = &entry->gpu_usage;
    int64_t percent_ns = max_ns((entry->time_ns - usage->since_ns) / 100, 1);
    if (usage->known & GPU_USAGE_BUSY)
        packets_count(packets, track_for(packets, pid, TRACK_BUSY, TRACK_OF_COUNTS, GPU_TRACK_NAME, " busy, %"),
                      usage->since_ns, usage->busy_ns / percent_ns);
    if (usage->known & GPU_USAGE_OTHERS)
        packets_count(
            packets,
            track_for(packets, pid, TRACK_OTHERS, TRACK_OF_COUNTS, GPU_TRACK_NAME, " busy for another process, %"),
            usage->since_ns, usage->other_busy_ns / percent_ns);
    if (usage->known & GPU_USAGE_MEMORY)
        packets_count(packets, track_for(packets, pid, TRACK_MEMORY, TRACK_OF_BYTES, GPU_TRACK_NAME, " memory"),
                      entry->time_ns, (int64_t)(usage->memory_bytes % (uint64_t)TIME_MAX));
    if (usage->known & GPU_USAGE_EVICTION)
        packets_count(packets,
                      track_for(packets, pid, TRACK_EVICTED, TRACK_OF_BYTES, GPU_TRACK_NAME, " memory evicted"),
                      usage->since_ns, (int64_t)(usage->evicted_bytes % (uint64_t)TIME_MAX));
}

void gpu_write_entry(struct gathered_gpu *gpu, const struct gathered_threads *threads, struct packets *packets,
                     const struct entry *entry, struct time_range range) {
    if (entry->type == ENTRY_STREAM) {
        map_put(&gpu->stream_processes, entry->stream.id, entry->stream.process);
        map_put(&gpu->stream_names, entry->stream.id, (uintptr_t)entry->stream.name);
    } else if (entry->type == ENTRY_GPU_FRAME && time_range_holds(range, entry->time_ns, entry->time_ns)) {
        uint32_t stream = entry->gpu_frame.stream;
        uint32_t pid = threads_pid(threads, (uint32_t)map_get(&gpu->stream_processes, stream));
        const char *name = map_get_pointer(&gpu->stream_names, stream);
        packets_count(packets,
                      track_for(packets, pid, TRACK_FIRST_STREAM + (uint64_t)stream, TRACK_OF_NANOSECONDS,
                                name ? name : "(unknown)", " GPU time"),
                      entry->time_ns, entry->gpu_frame.busy_ns);
    } else if (entry->type == ENTRY_GPU_USAGE && time_range_holds(range, entry->gpu_usage.since_ns, entry->time_ns)) {
        write_usage(packets, threads_pid(threads, entry->gpu_usage.process), entry);
    }
}

void gpu_write_work(const struct gathered_threads *threads, struct packets *packets, struct time_range range) {
    MAP_EACH (entry, threads->timelines.by_process) {
        const struct timeline *timeline = map_entry_pointer(entry);
        interval_array intervals = {0};
        find_gpu_intervals(&intervals, timeline, range.start_ns, range.end_ns);
        ARRAY_EACH (work, intervals) {
            uint64_t track = track_for(packets, timeline->pid, TRACK_WORK, TRACK_OF_SLICES, GPU_TRACK_NAME, "");
            event_open(packets, track, SLICE_BEGIN, work->start_ns, "gpu", kind_name(KIND_GPU));
            event_add_stack(packets, "stack", work->stack);
            event_close_slice(packets, track, min_ns(work->end_ns, range.end_ns));
        }
        ARRAY_FREE(intervals);
    }
}

void gathered_gpu_free(struct gathered_gpu *gpu) {
    map_free(&gpu->stream_processes);
    map_free(&gpu->stream_names);
}
